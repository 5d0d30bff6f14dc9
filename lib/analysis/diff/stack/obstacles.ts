// What stands in the way of making an update in one deploy: it would fail, its rollback would, or messages would stray.

import { inLine } from '../../../util/text';
import { isNestedStack } from '../../audit/template';
import { code } from '../markdown';
import { SCOPE_HAZARDS, scopeHazard } from '../scopes';
import { isSameJson, QUEUE, type Resource, type StackResources, type Subscription, TOPIC } from './resources';
import { hasSameAttributes, hasSameEnds, type RouterOutline, type StackUpdate } from './update';

const WHY = {
  'subscription-unconfirmed': (names: string) =>
    `The deploy would fail at ${names}. CloudFormation cannot update a subscription that is not confirmed.`,
  'subscription-missing': (names: string) =>
    `The deploy would fail at ${names}. The subscription that CloudFormation made has been deleted.`,
  'subscription-taken': (names: string) =>
    `The deploy would fail at ${names}, or end with no subscription. The queue has one to that topic already, and SNS allows no second. A destination that only changes its name can keep it, with \`renamedFrom\`.`,
  'name-taken': (names: string) =>
    `The deploy would fail at ${names}. CloudFormation creates it while another resource of the stack has its name.`,
  'scope-removed': (names: string) =>
    `The deploy would fail at ${names}. CloudFormation cannot remove \`FilterPolicyScope\`.`,
  'scope-added': (names: string) =>
    `A rollback would fail at ${names}. The deploy adds \`FilterPolicyScope\`, which CloudFormation cannot remove.`,
  ...SCOPE_HAZARDS,
  'no-safety-net': (names: string) => `Without the safety net, ${names} could lose messages while the change settles.`,
};

export type ObstacleCode = keyof typeof WHY;

export interface Finding {
  readonly code: ObstacleCode;
  /** Of a resource, or of a router. */
  readonly key: string;
  /** In Markdown. */
  readonly name: string;
  readonly router: RouterOutline | undefined;
  /** For a subscription that is deployed under this key. */
  readonly old?: Subscription | undefined;
}

export interface Obstacle {
  readonly code: ObstacleCode;
  readonly resources: readonly string[];
  /** In Markdown. */
  readonly why: string;
}

/** By topic, the subscriptions that SNS lists. A topic that was not read is absent. */
export type Listings = ReadonlyMap<string, readonly { readonly arn: string; readonly endpoint: string }[]>;

/** The topics whose subscriptions in SNS bear on the update. */
export function topicsToList(update: StackUpdate): string[] {
  const topics = [
    ...update.changed.flatMap(([old]) => deployedTopic(update, old) ?? []),
    ...update.created.flatMap(({ topic, endpoint }) => ((topic + endpoint).includes('${') ? [] : topic)),
  ];
  return [...new Set(topics)];
}

/** `lossless` has the keys of the routers whose change of table is known to lose nothing without the safety net. */
export function findObstacles(update: StackUpdate, listings: Listings, lossless: ReadonlySet<string>): Finding[] {
  const findings: Finding[] = [];
  const add = (code: ObstacleCode | undefined, { key }: Resource): void => {
    const old = update.before.resources.subscriptions.get(key);
    if (code) findings.push({ code, key, name: update.nameOf(key), router: update.routerOf(key), old });
  };

  // A deploy that only adds scopes is the safe way to add them.
  const changesMore = !isSameJson(withoutScopes(update.before.resources), withoutScopes(update.after.resources));
  for (const [old, now] of update.changed) {
    add(absenceOf(update, old, listings), now);
    if (old.filter.scope && !now.filter.scope) add('scope-removed', now);
    if (!old.filter.scope && now.filter.scope && changesMore) add('scope-added', now);
    add(scopeHazard(old.filter, now.filter), now);
  }
  const misnamed = namesTaken(update);
  for (const resource of misnamed.values()) add('name-taken', resource);
  for (const now of update.created) {
    // With another name, it will be another queue or topic.
    const isNew = misnamed.has(now.endpoint) || misnamed.has(now.topic);
    if (!isNew && isTaken(update, now, listings)) add('subscription-taken', now);
  }

  for (const [old, now] of update.routers) {
    const isRescoped = findings.some(({ code, router }) => router === now && code in SCOPE_HAZARDS);
    const mayLose = isRescoped || (update.refilters(old, now) && !lossless.has(now.key));
    if (mayLose && !(old.safetyNet && now.safetyNet))
      findings.push({ code: 'no-safety-net', key: now.key, name: code(now.name), router: now });
  }
  return findings;
}

/** One for each kind of finding. Its sentence names `max` resources at most. */
export function describeObstacles(findings: readonly Finding[], max: number): Obstacle[] {
  return (Object.keys(WHY) as ObstacleCode[]).flatMap((wanted) => {
    const own = findings.filter(({ code }) => code === wanted);
    const names = own.map(({ name }) => name);
    return own.length > 0
      ? { code: wanted, resources: own.map(({ key }) => key), why: WHY[wanted](inLine(names, max)) }
      : [];
  });
}

function deployedTopic({ physicalIds }: StackUpdate, { key }: Subscription): string | undefined {
  return /^(arn:.+):[^:]+$/.exec(physicalIds.get(key) ?? '')?.[1];
}

function absenceOf(update: StackUpdate, old: Subscription, listings: Listings): ObstacleCode | undefined {
  const listed = listings.get(deployedTopic(update, old) ?? '');
  if (!listed || listed.some(({ arn }) => arn === update.physicalIds.get(old.key))) return undefined;
  const isPending = listed.some(({ arn, endpoint }) => endpoint === old.endpoint && arn === 'PendingConfirmation');
  return isPending ? 'subscription-unconfirmed' : 'subscription-missing';
}

/** With other attributes, SNS refuses. With the same it answers with the one that exists, which its owner then deletes. */
function isTaken(update: StackUpdate, now: Subscription, listings: Listings): boolean {
  const listed = listings.get(now.topic);
  const live = listed?.find(({ arn, endpoint }) => endpoint === now.endpoint && arn.startsWith('arn:'));
  const old = update.removed.find((each) => hasSameEnds(each, now));
  if (!listed || !old) return (old ?? live) !== undefined;
  // A new logical id is how a subscription that was made again is handed back to CloudFormation.
  return live !== undefined && (live.arn === update.physicalIds.get(old.key) || !hasSameAttributes(old, now));
}

/** By ARN. */
function namesTaken({ before, after }: StackUpdate): Map<string, Resource> {
  const named = (resources: StackResources): [string, Resource][] =>
    [...resources.all.values()].flatMap((each) =>
      each.type === QUEUE || each.type === TOPIC ? [[resources.arnOf(each), each] as [string, Resource]] : [],
    );
  const owners = new Map(named(before.resources));
  return new Map(named(after.resources).filter(([arn, now]) => (owners.get(arn) ?? now).key !== now.key));
}

function withoutScopes({ all }: StackResources): object {
  const entries = [...all.values()].map(({ key, type, definition, properties }) => {
    const ignored = isNestedStack(definition) ? 'TemplateURL' : 'FilterPolicyScope';
    return [key, type === 'AWS::CDK::Metadata' ? undefined : { ...properties, [ignored]: undefined }];
  });
  return Object.fromEntries(entries);
}
