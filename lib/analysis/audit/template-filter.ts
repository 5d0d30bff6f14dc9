// The policy, scope and raw delivery of one subscription in a template.

import { isObject } from '../../util/json';
import type { References } from './references';
import type { DeclaredSubscription } from './subscriptions';
import { isIntrinsic, type Json, object, type TemplateStack } from './template';

type Filter = Pick<DeclaredSubscription, 'policy' | 'scope' | 'rawDelivery' | 'skipReason'>;

const MAX_DEPTH = 20;

export function filterOf(fields: Json, stack: TemplateStack, references: References): Filter {
  /** A parameter's default settles nothing here, as any deploy may give another value. */
  const constant = (given: unknown): { value: unknown; known: boolean } => {
    let known = !isIntrinsic(fields);
    const resolve = (value: unknown, depth: number): unknown => {
      if (object(value).Ref === 'AWS::NoValue') return undefined;
      if (depth > MAX_DEPTH) return value;
      if (depth === 0 && 'Fn::ToJsonString' in object(value)) return resolve(object(value)['Fn::ToJsonString'], 1);
      if (typeof value === 'string') known &&= !value.includes('{{resolve:');
      if (isIntrinsic(value)) {
        const text = references.text(value, stack, false);
        known &&= !text.includes('${');
        return text;
      }
      if (Array.isArray(value))
        return value.map((item) => resolve(item, depth + 1)).filter((item) => item !== undefined);
      if (!isObject(value)) return value;
      const entries = Object.entries(value).map(([key, item]) => [key, resolve(item, depth + 1)]);
      return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
    };
    return { value: resolve(given, 0) ?? undefined, known };
  };
  const [policy, scope] = [constant(fields.FilterPolicy), constant(fields.FilterPolicyScope)];
  const raw = constant(fields.RawMessageDelivery);
  const known = policy.known && (scope.known || policy.value === undefined);
  return {
    policy: known ? policy.value : undefined,
    scope: scope.known ? scope.value : undefined,
    rawDelivery: raw.known ? /^"?true"?$/i.test(JSON.stringify(raw.value) ?? '') : undefined,
    skipReason: known ? undefined : 'Its filter holds a value that is known only at deploy time.',
  };
}
