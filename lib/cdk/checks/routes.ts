// What synth refuses or warns of in a route table, and in the one condition of a claim or a subscription.

import { Annotations, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Plan } from '../../compiler/compile';
import { append } from '../../util/collections';
import { quote } from '../../util/text';
import { fail } from './refusals';

const MAX_WARNINGS = 50;

/** The compiler and the router Lambda would take a token's placeholder for the value. */
export function refuseTokens(scope: Construct, conditions: unknown, where = 'A condition'): void {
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
