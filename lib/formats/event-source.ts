// Lambda does not tell a function whether its event source reads `batchItemFailures`. Those who know tell `sqsHandler`.

/** A function's variable: the ARNs of the queues whose event sources report failures, separated by spaces. */
export const REPORTING_QUEUES = 'SNS_ROUTER_REPORTING_QUEUES';

/** Marks a response from outside Lambda. In Lambda, its failures would have been kept on any event source. */
export const KEEPS_FAILURES = Symbol.for('sns-router.keepsFailures');
