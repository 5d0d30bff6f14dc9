// The deploys that get round an update's obstacles. Each can be rolled back, and none loses a message.

import { inLine } from '../../../util/text';
import { code } from '../markdown';
import { SCOPE_HAZARDS } from '../scopes';
import type { Finding, ObstacleCode } from './obstacles';
import type { StackUpdate } from './update';

/** Sentences in Markdown, in order. "The old app" is the code that is deployed. */
export function stepsFor(update: StackUpdate, findings: readonly Finding[]): string[] {
  if (findings.length === 0) return [];
  const having = (...codes: ObstacleCode[]): Finding[] => findings.filter((each) => codes.includes(each.code));
  const rescoped = having(...(Object.keys(SCOPE_HAZARDS) as ObstacleCode[]));
  const leavesBody = ({ old }: Finding): boolean => old?.filter.scope === 'MessageBody';
  const unprotected = update.routers.filter(([, now]) => having('no-safety-net').some(({ router }) => router === now));

  const netBefore = setting(
    'safetyNet: true',
    unprotected.flatMap(([old, now]) => (old.safetyNet ? [] : now.name)),
  );
  const netAfter = setting(
    'safetyNet: true',
    unprotected.flatMap(([, now]) => (now.safetyNet ? [] : now.name)),
  );
  const routersOf = (some: readonly Finding[]): string[] => some.flatMap(({ router }) => router?.name ?? []);
  const leaving = setting('bodyFilters: false', routersOf(rescoped.filter(leavesBody)));
  const entering = setting('bodyFilters: false', routersOf(rescoped.filter((each) => !leavesBody(each))));
  const taken = namesOf(having('subscription-taken'));
  const interim = allOf(netAfter, entering, taken && `a temporary queue for ${taken}`);

  const unconfirmed = namesOf(having('subscription-unconfirmed'));
  const misnamed = namesOf(having('name-taken'));
  const uncovered = namesOf(rescoped.filter(({ router }) => !router));
  return [
    unconfirmed && `Have the subscriber of ${unconfirmed} confirm its subscription.`,
    handBack(having('subscription-missing')),
    keepScope(having('scope-added', 'scope-removed')),
    netBefore && `Deploy the old app with ${netBefore}. Wait 15 minutes.`,
    leaving && `Deploy the old app with ${allOf(netBefore, leaving)}.`,
    misnamed && `In the new app, give ${misnamed} another name, or none.`,
    uncovered &&
      `In the new app, leave ${uncovered} as deployed, and put the new filter on a second subscription with a new queue. Remove the first once the second receives.`,
    interim && `Deploy the new app with ${interim}.${netAfter && ' Wait for `settleTime`.'}`,
    taken &&
      'Let the consumer read the temporary queue too. If the old subscription is not in this stack, remove it now.',
    `Deploy the new app.${taken && ' Then drain the temporary queue.'}`,
  ].filter((step) => step !== '');
}

function handBack(missing: readonly Finding[]): string {
  const calls = missing.flatMap(({ old }) => {
    if (!old) return [];
    const call = code(`renameLogicalId('${old.logicalId}', '${old.logicalId}2')`);
    return `${call} on ${old.stack.parent ? `the nested stack ${code(old.stack.name)}` : 'the stack'}`;
  });
  return calls.length > 0 ? `In both apps, call ${calls.join(', ')}. Deploy the old app.` : '';
}

function keepScope(findings: readonly Finding[]): string {
  if (findings.length === 0) return '';
  const protocols = new Set(findings.map(({ old }) => `node.protocol === '${old?.protocol}'`));
  const isOne = protocols.size === 1 ? [...protocols].join() : `(${[...protocols].join(' || ')})`;
  const line = `Aspects.of(stack).add({ visit(node) { if (node instanceof CfnSubscription && ${isOne}) node.filterPolicyScope ??= 'MessageAttributes'; } });`;
  const isAdded = findings.some((each) => each.code === 'scope-added');
  return isAdded ? `In both apps, add ${code(line)} Deploy the old app.` : `In the new app, add ${code(line)}`;
}

/** These three give an empty text where there is nothing to name. A step names everything, however long it gets. */
function setting(prop: string, routers: readonly string[]): string {
  return routers.length > 0 ? `\`${prop}\` on ${[...new Set(routers)].map(code).join(', ')}` : '';
}

function namesOf(findings: readonly Finding[]): string {
  return inLine(
    findings.map(({ name }) => name),
    Infinity,
  );
}

function allOf(...parts: readonly string[]): string {
  return parts.filter(Boolean).join(' and ');
}
