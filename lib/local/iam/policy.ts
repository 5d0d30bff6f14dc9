// Evaluates IAM policy documents for one request.

import { ACCOUNT, unsupported } from '../account';

type OneOrMore<T> = T | readonly T[];
type Values = OneOrMore<string | boolean | number>;

interface Statement {
  readonly Effect: string;
  readonly Principal?: '*' | { readonly AWS?: Values; readonly Service?: Values };
  readonly NotPrincipal?: unknown;
  readonly Action?: Values;
  readonly NotAction?: Values;
  readonly Resource?: Values;
  readonly NotResource?: Values;
  readonly Condition?: Readonly<Record<string, Readonly<Record<string, Values>>>>;
}

export interface Policy {
  readonly Statement?: OneOrMore<Statement>;
}

export interface PolicyRequest {
  /** A role's ARN, or a service such as `sns.amazonaws.com`. */
  readonly principal: string;
  readonly action: string;
  readonly resource: string;
  /** Condition keys, in lower case. */
  readonly context: Readonly<Record<string, string | undefined>>;
}

/** `delegate`: the policy allows the account, which leaves the decision to the role's own policies. */
export type PolicyDecision = 'deny' | 'allow' | 'delegate';

export function evaluatePolicies(policies: Iterable<Policy | undefined>, request: PolicyRequest): Set<PolicyDecision> {
  const found = new Set<PolicyDecision>();
  for (const policy of policies) {
    for (const statement of policy ? statementsAbout(policy, request) : []) {
      const decision = decisionForPrincipal(statement, request.principal);
      if (decision && conditionsHold(statement, request)) found.add(statement.Effect === 'Allow' ? decision : 'deny');
    }
  }
  return found;
}

/** A policy is replaced, never changed, and is asked about the same few things for every message. */
const relevant = new WeakMap<Policy, Map<string, readonly Statement[]>>();
/** Each object of a bucket is a resource of its own. */
const MAX_REMEMBERED = 1000;

function statementsAbout(policy: Policy, { action, resource }: PolicyRequest): readonly Statement[] {
  const key = `${action} ${resource}`;
  const known = relevant.get(policy) ?? new Map<string, readonly Statement[]>();
  let statements = known.get(key);
  if (!statements) {
    statements = [policy.Statement ?? []]
      .flat()
      .filter((each) => covers(each.Action, each.NotAction, action, 'i'))
      .filter((each) => covers(each.Resource, each.NotResource, resource, ''));
    if (known.size >= MAX_REMEMBERED) known.clear();
    relevant.set(policy, known.set(key, statements));
  }
  return statements;
}

function texts(values: Values | undefined): string[] {
  if (Array.isArray(values)) return values.map(String);
  return values === undefined ? [] : [String(values)];
}

const expressions = new Map<string, RegExp>();

export function isLike(pattern: string, value: string, flags = ''): boolean {
  const key = `${flags}/${pattern}`;
  let expression = expressions.get(key);
  if (!expression) {
    const source = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&').replaceAll('?', '.');
    expression = new RegExp(`^${source.replace(/\*+/g, '.*')}$`, flags);
    expressions.set(key, expression);
  }
  return expression.test(value);
}

function covers(listed: Values | undefined, excepted: Values | undefined, value: string, flags: string): boolean {
  const found = texts(listed ?? excepted).some((pattern) => isLike(pattern, value, flags));
  return listed === undefined ? !found : found;
}

function decisionForPrincipal({ Principal, NotPrincipal }: Statement, principal: string): PolicyDecision | undefined {
  if (NotPrincipal) throw unsupported('NotPrincipal in a policy');
  if (Principal === undefined || Principal === '*') return 'allow';
  const named = [...texts(Principal.AWS), ...texts(Principal.Service)];
  if (named.includes('*') || named.includes(principal)) return 'allow';
  const namesAccount = named.includes(ACCOUNT) || named.includes(`arn:aws:iam::${ACCOUNT}:root`);
  return namesAccount && principal.startsWith('arn:') ? 'delegate' : undefined;
}

const COMPARISONS: Readonly<Record<string, (wanted: string, actual: string) => boolean>> = {
  StringEquals: (wanted, actual) => wanted === actual,
  StringEqualsIgnoreCase: (wanted, actual) => wanted.toLowerCase() === actual.toLowerCase(),
  StringLike: isLike,
  ArnEquals: isLike,
  ArnLike: isLike,
  Bool: (wanted, actual) => wanted === actual,
  NumericLessThan: (wanted, actual) => Number(actual) < Number(wanted),
};

function conditionsHold({ Condition = {} }: Statement, { context }: PolicyRequest): boolean {
  return Object.entries(Condition).every(([operator, tests]) =>
    Object.entries(tests).every(([key, values]) => {
      const [actual, wanted] = [context[key.toLowerCase()], texts(values)];
      if (operator === 'Null') return wanted.includes(String(actual === undefined));
      const compare = COMPARISONS[operator.replace(/^For\w+:|Not|IfExists$/g, '')];
      if (!compare) throw unsupported(`the condition operator ${operator}`);
      const negated = operator.includes('Not');
      if (actual !== undefined) return wanted.some((value) => compare(value, actual)) !== negated;
      return /^ForAllValues|IfExists$/.test(operator) || (negated && !operator.startsWith('ForAnyValue'));
    }),
  );
}
