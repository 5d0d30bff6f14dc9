// What a million messages cost from Publish until they are in one destination's queue. docs/checking.md has the method.

import { hasComplement } from '../../compiler/compilation';
import type { Plan } from '../../compiler/compile';
import { hasSplit } from '../../routes/table';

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
  /** No filter can spare the router Lambda any message of this table, so `safetyNet: false` saves nothing. */
  readonly unfilteredFallback?: true;
  /** The table splits messages, and each part is billed as one more. */
  readonly splits?: true;
  readonly bodyFilters?: BodyFilterCost;
}

interface BodyFilterCost {
  readonly subscriptions: number;
  readonly messageKb: number;
  /** Every message pays it, so it is a part of each figure in `withNet` and `withoutNet`. */
  readonly dollars: number;
  /** The whole cost with `bodyFilters: false`, where the router Lambda delivers instead. */
  readonly byFunctionInstead: CostRange;
}

/** What `archive` adds. */
export interface ArchiveCost {
  readonly writes: CostRange;
  /** For each month of retention. At most: it counts nothing for compression. */
  readonly storagePerMonth: number;
  readonly messageKb: number;
}

/** List prices in us-east-1 for a standard topic and queues, in dollars per million. */
const PRICES = { publishes: 0.5, sqsRequests: 0.4, invocations: 0.2, armGbSeconds: 13.3334, bodyFilterKb: 0.09 };
const S3_PRICES = { puts: 5, kbMonths: 0.023 / 1.048576 };
/** The envelope's other fields, its signature among them, and the decision. */
const ARCHIVE_OVERHEAD_KB = 1;
const FUNCTION_GB = 0.5;
/** Assumed, not measured on AWS. */
const SECONDS = { invocation: 0.005, message: 0.0001, send: 0.02, put: 0.05 };
const SQS_BATCH = 10;

/** A function with routes of its own takes small batches, so as not to hold their messages. */
export function costPerMillion({ table, destinations, hasLambdaRoutes }: Plan, messageKb = 1): Cost {
  const subscriptions = [...destinations.values()].filter(
    ({ policy, scope }) => policy && scope === 'MessageBody',
  ).length;
  const filtering = subscriptions * messageKb * PRICES.bodyFilterKb;
  const direct = PRICES.publishes + PRICES.sqsRequests;
  const fallback = (batch: number, sends: boolean): number => {
    const requests = 1 / Math.min(batch, SQS_BATCH);
    const seconds = SECONDS.invocation / batch + SECONDS.message + (sends ? SECONDS.send * requests : 0);
    // SNS's send to the fallback queue, a receive and a delete, and perhaps the router Lambda's send.
    const sqs = 1 + (sends ? 3 : 2) * requests;
    return sqs * PRICES.sqsRequests + PRICES.invocations / batch + seconds * FUNCTION_GB * PRICES.armGbSeconds;
  };
  const range = (cost: (batch: number) => number, smallBatches = hasLambdaRoutes): CostRange => ({
    busy: cents(cost(fullBatch(smallBatches))),
    quiet: cents(cost(1)),
  });
  const forwarded = (batch: number): number => PRICES.publishes + fallback(batch, true);
  const byFunction = range((batch) => filtering + forwarded(batch));
  const withNet = { bySns: range((batch) => filtering + direct + fallback(batch, false)), byFunction };
  const splits = hasSplit(table) && { splits: true as const };
  if (hasComplement(table)) return { ...splits, withNet, withoutNet: { bySns: range(() => direct), byFunction } };
  const bodyFilters = {
    subscriptions,
    messageKb,
    dollars: cents(filtering),
    byFunctionInstead: range(forwarded, true),
  };
  return {
    ...splits,
    withNet,
    withoutNet: withNet,
    unfilteredFallback: true,
    ...(subscriptions > 0 && { bodyFilters }),
  };
}

/** Each batch is one object, and the router Lambda waits for it. */
export function archiveCostPerMillion({ table, hasLambdaRoutes }: Plan, fifo: boolean, messageKb: number): ArchiveCost {
  const quiet = S3_PRICES.puts + SECONDS.put * FUNCTION_GB * PRICES.armGbSeconds;
  const batch = fifo && hasSplit(table) ? 1 : fullBatch(hasLambdaRoutes || fifo);
  return {
    writes: { busy: cents(quiet / batch), quiet: cents(quiet) },
    storagePerMonth: cents((messageKb + ARCHIVE_OVERHEAD_KB) * S3_PRICES.kbMonths),
    messageKb,
  };
}

function fullBatch(small: boolean): number {
  return small ? 10 : 1000;
}

function cents(dollars: number): number {
  return Math.round(dollars * 100) / 100;
}
