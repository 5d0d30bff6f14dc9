// Lambda does not tell a function whether its event source reads `batchItemFailures`. Those who know tell `sqsHandler`.

/** A function's variable: the ARNs of the queues whose event sources report failures, separated by spaces. */
export const REPORTING_QUEUES = 'SNS_ROUTER_REPORTING_QUEUES';

/** On each record that the local runtime gives to a handler in its own process: the settings of a client that calls it. */
export const LOCAL_CLIENT_CONFIG = Symbol.for('sns-router.localClientConfig');

/** Marks a response from outside Lambda. In Lambda, its failures would have been kept on any event source. */
export const KEEPS_FAILURES = Symbol.for('sns-router.keepsFailures');
