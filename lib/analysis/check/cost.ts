// What a million messages cost from Publish until they are in one destination's queue. docs/checking.md has the method.

/** In dollars. */
export interface CostRange {
  /** Every batch is full. */
  readonly busy: number;
  /** Every batch holds one message. */
  readonly quiet: number;
}

export interface Cost {
  readonly withNet: { readonly bySns: CostRange; readonly byFunction: CostRange };
  readonly withoutNet: { readonly bySns: CostRange; readonly byFunction: CostRange };
}

/** List prices in us-east-1 for a standard topic and queues, in dollars per million. */
const PRICES = { publishes: 0.5, sqsRequests: 0.4, invocations: 0.2, armGbSeconds: 13.3334 };
const FUNCTION_GB = 0.5;
/** Assumed, not measured on AWS. */
const SECONDS = { invocation: 0.005, message: 0.0001, send: 0.02 };
const SQS_BATCH = 10;

/** A function with routes of its own takes small batches, so as not to hold their messages. */
export function costPerMillion(hasLambdaRoutes: boolean): Cost {
  const direct = PRICES.publishes + PRICES.sqsRequests;
  const fallback = (batch: number, sends: boolean): number => {
    const requests = 1 / Math.min(batch, SQS_BATCH);
    const seconds = SECONDS.invocation / batch + SECONDS.message + (sends ? SECONDS.send * requests : 0);
    // SNS's send to the fallback queue, a receive and a delete, and perhaps the router Lambda's send.
    const sqs = 1 + (sends ? 3 : 2) * requests;
    return sqs * PRICES.sqsRequests + PRICES.invocations / batch + seconds * FUNCTION_GB * PRICES.armGbSeconds;
  };
  const cents = (dollars: number): number => Math.round(dollars * 100) / 100;
  const range = (cost: (batch: number) => number): CostRange => ({
    busy: cents(cost(hasLambdaRoutes ? 10 : 1000)),
    quiet: cents(cost(1)),
  });
  const byFunction = range((batch) => PRICES.publishes + fallback(batch, true));
  return {
    withNet: { bySns: range((batch) => direct + fallback(batch, false)), byFunction },
    withoutNet: { bySns: range(() => direct), byFunction },
  };
}
