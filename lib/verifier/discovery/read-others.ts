// Reads the topic's other subscriptions. A listing does not show filters, and SNS allows few reads. So a check reads
// those that had a filter and the new ones, and spends what time it has left on the others, in turn.

import type { SNSClient } from '@aws-sdk/client-sns';
import { ListQueueTagsCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { isQueueAt, queueUrlOf, queueUrlPrefix } from '../../aws/addresses';
import { isDenial, isQueueMissing } from '../../aws/errors';
import { idOf, type ListedSubscription, readSubscriptions, type SubscriptionState } from '../../aws/subscriptions';
import type { FilterScope } from '../../filter/match';
import { filterPolicyProblems } from '../../filter/problems';
import { type Directory, queueUrlsOf } from '../../formats/directory';
import {
  type Discovery,
  type IgnoredSubscription,
  type Progress,
  ROLE_TAG,
  ROUTER_ROLES,
  type RouterRole,
  type SubscriptionName,
  type Timeline,
  type UnfilteredSubscription,
} from '../../formats/timeline';
import { chunks } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';
import { digest } from '../../util/digest';
import { stateOf } from '../check/compare';
import type { OwnReading } from '../check/read-own';
import type { Observation } from '../check/tracks';

export interface OthersReading {
  /** Of those with a filter that counts. */
  readonly observations: readonly Observation[];
  readonly discovery: Discovery;
  readonly cursor: string;
}

interface Request {
  readonly before: { readonly body: Timeline; readonly mark: Progress } | undefined;
  readonly own: OwnReading;
  readonly fallback: string;
  readonly directory: Directory;
  readonly startedAt: number;
  /** Reads a second. */
  readonly rate: number;
}

/** No read begins later in a check. The last of them and the write then fit the router Lambda's timeout. */
const READING_MILLIS = 38_000;
const READS_AT_A_TIME = 100;
/** Each read of a queue's tags is billed, and they change only when a route becomes a tap or stops being one. */
const TAGS_MILLIS = 15 * 60_000;

export async function readOthers(
  { sns, sqs }: { sns: SNSClient; sqs: SQSClient },
  request: Request,
): Promise<OthersReading> {
  const { before, own, fallback, directory, startedAt, rate } = request;
  const { tracks = [], discovery: known } = before?.body ?? {};
  const urls = [fallback, ...queueUrlsOf(directory).values()];
  const wereOwn = new Set(tracks.flatMap(({ id, destination }) => (destination && id) || []));
  const listed = own.listed
    .filter((each) => !wereOwn.has(idOf(each)))
    .filter(({ protocol, endpoint }) => protocol !== 'sqs' || !urls.some((url) => isQueueAt(url, endpoint)))
    // SNS promises no order, and a new order would be a new timeline.
    .sort((a, b) => (a.arn + a.endpoint < b.arn + b.endpoint ? -1 : 1));

  const ignoredBefore = new Map(known?.ignored.map((each) => [each.id, each]));
  const roleBefore = (id: string): RouterRole | undefined =>
    ROUTER_ROLES.find((role) => role === ignoredBefore.get(id)?.problem);
  const tracked = new Set(tracks.map(({ id }) => id));
  const unfiltered = new Map(known?.unfiltered.map((each) => [each.id, each]));
  const readable = listed.filter(idOf);
  const first = new Set(known?.unread ?? readable.map(idOf));
  const hadFilter = (id: string): boolean => tracked.has(id) || roleBefore(id) !== undefined;
  const isQuiet = (id: string): boolean => unfiltered.has(id) || ignoredBefore.has(id);
  let cursor = before?.mark.cursor ?? '';
  const others = readable.filter((each) => !hadFilter(idOf(each)));
  const quiet = others.filter((each) => isQuiet(idOf(each)));
  const inTurn = [...quiet.filter((each) => idOf(each) > cursor), ...quiet.filter((each) => idOf(each) <= cursor)];

  const states = new Map<ListedSubscription, SubscriptionState>();
  async function read(some: readonly ListedSubscription[], until: number): Promise<void> {
    for (const chunk of chunks(some, READS_AT_A_TIME)) {
      if (Date.now() > until) return;
      const found = await readSubscriptions(
        sns,
        chunk.map(({ arn }) => arn),
        rate,
      );
      for (const [at, each] of chunk.entries()) states.set(each, found[at] as SubscriptionState);
    }
  }
  await read(
    readable.filter((each) => hadFilter(idOf(each))),
    Infinity,
  );
  await read([...others.filter((each) => !isQuiet(idOf(each))), ...inTurn], startedAt + READING_MILLIS);
  if (!inTurn.every((each) => states.has(each)))
    cursor =
      inTurn
        .filter((each) => states.has(each))
        .map(idOf)
        .at(-1) ?? cursor;

  const tagsDue = Math.floor(startedAt / TAGS_MILLIS) !== Math.floor((before?.mark.checkedAt ?? 0) / TAGS_MILLIS);
  const observations: Observation[] = [];
  const discovery = {
    ignored: [] as IgnoredSubscription[],
    unfiltered: [] as UnfilteredSubscription[],
    unread: [] as string[],
  };
  const roles = await mapConcurrently(listed, 8, async (each) => {
    const found = states.get(each);
    if (found?.status !== 'confirmed' || found.policyText === '{}') return undefined;
    return hadFilter(idOf(each)) && !tagsDue ? roleBefore(idOf(each)) : roleOf(sqs, found.deadLetterArn, fallback);
  });
  for (const [at, each] of listed.entries()) {
    const [id, found] = [idOf(each), states.get(each)];
    const { protocol, endpoint } = each;
    const name: SubscriptionName = { id, protocol, endpoint: endpoint.startsWith('arn:') ? endpoint : undefined };
    const state = found && stateOf(found);
    const [earlier, open] = [id && ignoredBefore.get(id), unfiltered.get(id)];
    const from = open?.from ?? (first.has(id) ? 0 : Date.now());
    if (each.arn === 'PendingConfirmation') discovery.ignored.push({ ...name, problem: 'unconfirmed' });
    else if (!found && earlier) discovery.ignored.push(earlier);
    else if (!found && open) discovery.unfiltered.push(open);
    else if (!found && first.has(id)) discovery.unread.push(id);
    else if (found?.status === 'unconfirmed' || found?.status === 'unreadable')
      discovery.ignored.push({ ...name, problem: found.status });
    else if (found?.status === 'confirmed' && state === 'unknown') {
      const [detail] = filterPolicyProblems(found.policyText, found.scope as FilterScope);
      discovery.ignored.push({ ...name, problem: 'not-understood', detail: detail?.slice(0, 200) });
    } else if (typeof state !== 'object') continue;
    else if (Object.keys(state.policy).length === 0) discovery.unfiltered.push({ ...name, raw: state.raw, from });
    else if (roles[at]) discovery.ignored.push({ ...name, problem: roles[at] });
    else observations.push({ ...name, key: digest([protocol, endpoint]), state, backdated: first.has(id) });
  }
  return { observations, discovery, cursor };
}

/** SQS shows tags only within an account and region, so a router elsewhere passes for a team. */
async function roleOf(sqs: SQSClient, deadLetterArn: unknown, beside: string): Promise<RouterRole | undefined> {
  if (typeof deadLetterArn !== 'string') return undefined;
  const QueueUrl = queueUrlOf(deadLetterArn, beside);
  if (!QueueUrl.startsWith(queueUrlPrefix(beside)) || !isQueueAt(QueueUrl, deadLetterArn)) return undefined;
  try {
    const { Tags = {} } = await sqs.send(new ListQueueTagsCommand({ QueueUrl }));
    return ROUTER_ROLES.find((role) => role === Tags[ROLE_TAG]);
  } catch (error) {
    if (isDenial(error) || isQueueMissing(error)) return undefined;
    throw error;
  }
}
