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
  /** Lambda's polls of the empty fallback queue and hold queue. */
  readonly polling: number;
  readonly total: number;
  /** The total with `alarms: { deadLetterExpiry: false }`. */
  readonly withoutDeadLetterExpiry: number;
}

/** List prices in us-east-1 for a standard topic and queues, in dollars per million. */
const PRICES = { publishes: 0.5, sqsRequests: 0.4, invocations: 0.2, armGbSeconds: 13.3334, bodyFilterKb: 0.09 };
const S3_PRICES = { puts: 5, kbMonths: 0.023 / 1.048576 };
/** For a million KB. An entry of the counts' journal is kept for a week, with its backup. */
const TABLE_PRICES = { writes: 0.625, reads: 0.125 / 4, weeks: ((0.25 + 0.2) / 1.048576) * (7 / 30) };
/** An entry for a busy topic with hundreds of types, and what a message adds to its pack's header. */
const COUNTS_KB = { entry: 4, inPack: 0.1 };
/** Whose counts a busy instance writes as one entry. */
const GATHERED_MESSAGES = 250;
const MONTHLY_PRICES = { alarmMetric: 0.1, dashboard: 3, advancedParameter: 0.05 };
/** For a million checks: a write and a read of the state table, and a read of one advanced parameter. */
const CHECK_PRICES = { stateTable: 0.625 + 0.125, advancedParameter: 5 };
/** The destinations at which a parameter outgrows the free 4 KB. A part of the directory holds 12. */
const ADVANCED_AT = { plan: 28, directory: 9, directoryPart: 12 };
/** The fallback counts as a destination, but has no `maxAge`. `deadLetterExpiry` is a part of `destination`. */
const ALARM_METRICS = { router: 12, destination: 5, maxAge: 1, deadLetterExpiry: 2 };
/** In a month of 730 hours, in millions. */
const MONTH_MINUTES = (730 * 60) / 1e6;
/** Assumed: five long polls at a time on each of two queues, of 20 seconds each. */
const POLLS_PER_MINUTE = 30;
/** The envelope's other fields, its signature among them, and the decision. */
const ARCHIVE_OVERHEAD_KB = 1;
/** A held envelope has no signature, and is in base64. */
const HELD = { overheadKb: 0.5, growth: 4 / 3 };
const FUNCTION_GB = 0.5;
/** Assumed, not measured on AWS. */
const SECONDS = { invocation: 0.005, message: 0.0001, send: 0.02, put: 0.05, write: 0.01, driftCheck: 0.1 };
/** What the drift check leaves between two calls. */
const PAUSE_SECONDS = 0.05;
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
    const seconds = SECONDS.invocation / batch + SECONDS.message + (sends ? SECONDS.send * requests : 0);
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
  const withNet = {
    bySns: range((batch) => filtering + direct + fallback(batch, false) + holding(batch, messageKb)),
    byFunction,
  };
  const batchRequests = Math.ceil((SNS_BATCH * messageKb) / BILLED_REQUEST_KB);
  const common = {
    ...(hasSplit(table) && { splits: true as const }),
    withNet,
    batchedPublishSaving: cents(PRICES.publishes * (1 - batchRequests / SNS_BATCH)),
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

/** What is left to SNS is held: each batch is one pack. A busy verifier takes packs in tens, and a quiet one singly. */
function holding(batch: number, messageKb: number): number {
  const packKb = batch * (messageKb + HELD.overheadKb) * HELD.growth;
  const packs = batch === 1 ? 1 : SQS_BATCH;
  const requests =
    Math.ceil(packKb / BILLED_REQUEST_KB) + (Math.ceil((packs * packKb) / BILLED_REQUEST_KB) + 1) / packs;
  const verifier = (PRICES.invocations + lambdaTime(SECONDS.invocation)) / packs;
  return (requests * PRICES.sqsRequests + lambdaTime(SECONDS.send) + verifier) / batch;
}

/** What the counts for `traffic` add to each figure. Busy is the dearest such case, in batches of ten. */
export function countingCostPerMillion(): CostRange {
  const write = (kb: number): number =>
    kb * (TABLE_PRICES.writes + TABLE_PRICES.reads + TABLE_PRICES.weeks) + lambdaTime(SECONDS.write);
  const inPack = (2 * COUNTS_KB.inPack * PRICES.sqsRequests) / BILLED_REQUEST_KB;
  return { busy: cents(write(COUNTS_KB.entry) / GATHERED_MESSAGES + inPack), quiet: cents(write(1)) };
}

/** Each batch of the verifier is one object. On a FIFO router that is ten packs, which may hold a message each. */
export function archiveCostPerMillion(fifo: boolean, messageKb: number): ArchiveCost {
  const quiet = S3_PRICES.puts + lambdaTime(SECONDS.put);
  const batch = fullBatch(fifo);
  return {
    writes: { busy: cents(quiet / batch), quiet: cents(quiet) },
    storagePerMonth: cents((messageKb + ARCHIVE_OVERHEAD_KB) * S3_PRICES.kbMonths),
    messageKb,
  };
}

/** It takes every destination for a queue that the router creates. */
export function fixedCostPerMonth({ destinations }: Plan): FixedCost {
  const queues = destinations.size + 1;
  const alarmMetrics =
    ALARM_METRICS.router + queues * ALARM_METRICS.destination + destinations.size * ALARM_METRICS.maxAge;
  const alarms = cents(alarmMetrics * MONTHLY_PRICES.alarmMetric);
  const subscriptions = [...destinations.values()].filter(({ policy }) => policy).length + 1;
  const checkSeconds = SECONDS.driftCheck + subscriptions * PAUSE_SECONDS;
  const { plan, directory, directoryPart } = ADVANCED_AT;
  const advanced =
    Number(destinations.size >= plan) + Math.floor((destinations.size + directoryPart - directory) / directoryPart);
  const perCheck =
    PRICES.invocations + lambdaTime(checkSeconds) + CHECK_PRICES.stateTable + advanced * CHECK_PRICES.advancedParameter;
  const driftCheck = cents(MONTH_MINUTES * perCheck + advanced * MONTHLY_PRICES.advancedParameter);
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
