// What synth refuses or warns of in a route table, and in the one condition of a claim or a subscription.

import { Annotations, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { compile, type Plan } from '../../compiler/compile';
import { readSelection } from '../../routes/read-table';
import type { HeaderDeclarations, When } from '../../routes/types';
import { append } from '../../util/collections';
import { quote } from '../../util/text';
import { fail } from './refusals';

const MAX_WARNINGS = 50;

/** The compiler and the router Lambda would take a token's placeholder for the value. */
export function refuseTokens(scope: Construct, conditions: unknown, where: string): void {
  JSON.stringify(conditions, (_, value: unknown) => {
    if (!Token.isUnresolved(value)) return value;
    fail(scope, `${where} holds a CDK token, such as a region or a parameter. Give a value that is known at synth.`);
  });
}

/** Refuses the routes that are sure to go wrong, and warns of those that may. */
export function checkRoutes(scope: Construct, { routes, hazards }: Plan): void {
  const refusals = hazards.flatMap(({ refused, message }) => (refused ? message : []));
  if (refusals.length > 0) fail(scope, refusals.slice(0, MAX_WARNINGS).join('\n  '));
  const warn = (kind: string, subject: string, text: string): void =>
    Annotations.of(scope).addWarningV2(`sns-router:${kind}:${subject.replace(/[^\w.-]/g, '_')}`, text);
  for (const { route, why } of routes.filter(({ path }) => path === 'dead').slice(0, MAX_WARNINGS))
    warn('deadRoute', route, `Route ${quote(route)} can never match. ${why}`);
  const byKind = new Map<string, Plan['hazards'][number][]>();
  for (const hazard of hazards) append(byKind, hazard.kind, hazard);
  for (const own of byKind.values())
    for (const { kind, subject, message } of own.slice(0, MAX_WARNINGS)) warn(kind, subject, message);
}

/** The plan of a table that has one route, to one destination. */
export function compileCondition<H extends HeaderDeclarations>(
  scope: Construct,
  { headers, when }: { readonly headers: H; readonly when: When<H> },
): Plan {
  const table = readSelection(headers, when, 'queue');
  refuseTokens(scope, [headers, when], 'A condition');
  const plan = compile(table);
  if (plan.routes[0]?.path === 'dead')
    fail(scope, 'when can never match, as its conditions contradict each other. Correct them.');
  checkRoutes(scope, plan);
  return plan;
}
