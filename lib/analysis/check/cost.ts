// What a router costs: for a million messages from Publish until they are in one destination's queue, and for a month
// with no traffic. docs/cost.md has the method.

import type { Plan } from '../../compiler/compile';
import { hasSplit, readsOnlyAttributes } from '../../routes/table';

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
  /** What `PublishBatch` takes off each figure, with full batches. */
  readonly batchedPublishSaving: number;
  /** With Lambda routes: the most that waiting to read the plan adds to a figure in `withNet`. */
  readonly planWait?: CostRange;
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

/** In dollars a month, for a router with default props and no traffic. */
export interface FixedCost {
  /** Alarms are billed for each metric that they reference. */
  readonly alarmMetrics: number;
  readonly alarms: number;
  readonly dashboard: number;
  readonly driftCheck: number;
  /** Lambda's polls of the empty fallback queue. */
  readonly polling: number;
  readonly total: number;
  /** The total with `alarms: { deadLetterExpiry: false }`. */
  readonly withoutDeadLetterExpiry: number;
}

/** List prices in us-east-1 for a standard topic and queues, in dollars per million. */
const PRICES = { publishes: 0.5, sqsRequests: 0.4, invocations: 0.2, armGbSeconds: 13.3334, bodyFilterKb: 0.09 };
const S3_PRICES = { puts: 5, kbMonths: 0.023 / 1.048576 };
const MONTHLY_PRICES = { alarmMetric: 0.1, dashboard: 3 };
/** The fallback counts as a destination. `deadLetterExpiry` is a part of `destination`. */
const ALARM_METRICS = { router: 10, destination: 5, deadLetterExpiry: 2 };
/** In a month of 730 hours, in millions. */
const MONTH_MINUTES = (730 * 60) / 1e6;
/** Assumed: five long polls at a time, of 20 seconds each. */
const POLLS_PER_MINUTE = 15;
/** The envelope's other fields, its signature among them, and the decision. */
const ARCHIVE_OVERHEAD_KB = 1;
const FUNCTION_GB = 0.5;
/** Assumed, not measured on AWS. */
const SECONDS = { invocation: 0.005, message: 0.0001, send: 0.02, put: 0.05, planRead: 0.02, driftCheck: 0.1 };
/** What the router Lambda leaves between two reads of the plan, and between two calls of the drift check. */
const PAUSE_SECONDS = { planRead: 0.5, driftCall: 0.05 };
const SQS_BATCH = 10;
const SNS_BATCH = 10;
const BILLED_REQUEST_KB = 64;

/** A function with routes of its own takes small batches, so as not to hold their messages. */
export function costPerMillion({ table, destinations, hasLambdaRoutes }: Plan, messageKb = 1): Cost {
  const subscriptions = [...destinations.values()].filter(
    ({ policy, scope }) => policy && scope === 'MessageBody',
  ).length;
  const filtering = subscriptions * messageKb * PRICES.bodyFilterKb;
  const direct = PRICES.publishes + PRICES.sqsRequests;
  const fallback = (batch: number, sends: boolean): number => {
    const requests = 1 / Math.min(batch, SQS_BATCH);
    // It reads the plan before it trusts that SNS has delivered a batch.
    const calls = sends ? SECONDS.send * requests : SECONDS.planRead / batch;
    const seconds = SECONDS.invocation / batch + SECONDS.message + calls;
    // SNS's send to the fallback queue, a receive and a delete, and perhaps the router Lambda's send.
    const sqs = 1 + (sends ? 3 : 2) * requests;
    return sqs * PRICES.sqsRequests + PRICES.invocations / batch + lambdaTime(seconds);
  };
  const range = (cost: (batch: number) => number, smallBatches = hasLambdaRoutes): CostRange => ({
    busy: cents(cost(fullBatch(smallBatches))),
    quiet: cents(cost(1)),
  });
  const forwarded = (batch: number): number => PRICES.publishes + fallback(batch, true);
  const byFunction = range((batch) => filtering + forwarded(batch));
  const withNet = { bySns: range((batch) => filtering + direct + fallback(batch, false)), byFunction };
  const batchRequests = Math.ceil((SNS_BATCH * messageKb) / BILLED_REQUEST_KB);
  const common = {
    ...(hasSplit(table) && { splits: true as const }),
    withNet,
    batchedPublishSaving: cents(PRICES.publishes * (1 - batchRequests / SNS_BATCH)),
    ...(hasLambdaRoutes && { planWait: range((batch) => lambdaTime(PAUSE_SECONDS.planRead / batch)) }),
  };
  if (readsOnlyAttributes(table)) return { ...common, withoutNet: { bySns: range(() => direct), byFunction } };
  const bodyFilters = {
    subscriptions,
    messageKb,
    dollars: cents(filtering),
    byFunctionInstead: range(forwarded, true),
  };
  return {
    ...common,
    withoutNet: withNet,
    unfilteredFallback: true,
    ...(subscriptions > 0 && { bodyFilters }),
  };
}

/** Each batch is one object, and the router Lambda waits for it. */
export function archiveCostPerMillion({ table, hasLambdaRoutes }: Plan, fifo: boolean, messageKb: number): ArchiveCost {
  const quiet = S3_PRICES.puts + lambdaTime(SECONDS.put);
  const batch = fifo && hasSplit(table) ? 1 : fullBatch(hasLambdaRoutes || fifo);
  return {
    writes: { busy: cents(quiet / batch), quiet: cents(quiet) },
    storagePerMonth: cents((messageKb + ARCHIVE_OVERHEAD_KB) * S3_PRICES.kbMonths),
    messageKb,
  };
}

/** It takes every destination for a queue that the router creates. */
export function fixedCostPerMonth({ destinations }: Plan): FixedCost {
  const queues = destinations.size + 1;
  const alarmMetrics = ALARM_METRICS.router + queues * ALARM_METRICS.destination;
  const alarms = cents(alarmMetrics * MONTHLY_PRICES.alarmMetric);
  const subscriptions = [...destinations.values()].filter(({ policy }) => policy).length + 1;
  const checkSeconds = SECONDS.driftCheck + subscriptions * PAUSE_SECONDS.driftCall;
  const driftCheck = cents(MONTH_MINUTES * (PRICES.invocations + lambdaTime(checkSeconds)));
  const polling = cents(MONTH_MINUTES * POLLS_PER_MINUTE * PRICES.sqsRequests);
  const { dashboard } = MONTHLY_PRICES;
  const total = cents(alarms + dashboard + driftCheck + polling);
  const saving = queues * ALARM_METRICS.deadLetterExpiry * MONTHLY_PRICES.alarmMetric;
  return {
    alarmMetrics,
    alarms,
    dashboard,
    driftCheck,
    polling,
    total,
    withoutDeadLetterExpiry: cents(total - saving),
  };
}

/** The price of that time, a million times over. */
function lambdaTime(seconds: number): number {
  return seconds * FUNCTION_GB * PRICES.armGbSeconds;
}

function fullBatch(small: boolean): number {
  return small ? 10 : 1000;
}

function cents(dollars: number): number {
  return Math.round(dollars * 100) / 100;
}
