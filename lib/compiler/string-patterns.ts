// Which string conditions SNS gets as they are. The others are left to the router Lambda.

import { FILTER_LIMITS } from '../filter/limits';
import { FIRST_IPV6, hasDottedQuad, parseAddress, parseCidr } from '../routes/address';
import { breaksFilters } from '../routes/attributes';
import { regexPrefix } from '../routes/regex';
import { foldCase } from '../routes/strings';
import type { Condition, Pattern } from '../routes/table';

/** Lone surrogates do not survive a template, and CDK and CloudFormation would expand the two other forms. */
const UNSAFE_IN_TEMPLATE = /\p{Cs}|\$\{Token\[|#\{Token\[|\{\{resolve:/u;

function isPlainText(text: string): boolean {
  return text !== '' && !breaksFilters(text) && !UNSAFE_IN_TEMPLATE.test(text);
}

/** SNS compares what looks like an IP address as an address in one place and as text in another. */
export function isPolicyLiteral(text: string): boolean {
  return isPlainText(text) && !/^\d{1,3}(\.\d{1,3}){3}$/.test(text) && parseAddress(text) === undefined;
}

export function policyEntry({ op, text }: Pattern): object | undefined {
  if (!isPlainText(text)) return undefined;
  switch (op) {
    case 'prefix':
    case 'suffix':
      return { [op]: text };
    case 'equalsIgnoreCase':
      return /^[ -~]+$/.test(text) ? { 'equals-ignore-case': text } : undefined;
    case 'wildcard':
      return text.split('*').length - 1 > FILTER_LIMITS.wildcardStars ? undefined : { wildcard: text };
    case 'cidr': {
      const { first, last } = parseCidr(text) ?? { first: 0n, last: 0n };
      // SNS refuses a single address. It is recorded to match IPv6 with 0.0.0.0/0, so no very wide range is trusted.
      const widest = first < FIRST_IPV6 ? 1n << 24n : 1n << 125n;
      return hasDottedQuad(text) || first === last || last - first >= widest ? undefined : { cidr: text };
    }
    case 'regex':
      return undefined;
    default:
      return op satisfies never;
  }
}

/** Whether the compiler knows the pattern only as a yes or no, and cannot relate it to other patterns. */
export function isOpaque({ op }: Pattern): boolean {
  return { prefix: false, suffix: false, equalsIgnoreCase: false, cidr: false, wildcard: true, regex: true }[op];
}

/** One spelling for patterns that mean the same, and the simplest operator that can say it. */
export function simplify({ op, text }: Pattern): Pattern | string {
  switch (op) {
    case 'equalsIgnoreCase':
      return { op, text: foldCase(text) };
    case 'wildcard':
      return simplifyWildcard(text);
    case 'prefix':
    case 'suffix':
    case 'cidr':
    case 'regex':
      return { op, text };
  }
}

function simplifyWildcard(text: string): Pattern | string {
  const pattern = text.replace(/\*+/g, '*');
  const [head = '', tail, ...more] = pattern.split('*');
  if (tail === undefined) return head;
  if (more.length === 0 && tail === '') return { op: 'prefix', text: head };
  if (more.length === 0 && head === '') return { op: 'suffix', text: tail };
  return { op: 'wildcard', text: pattern };
}

/** The wildcard that means a prefix and a suffix together. There is none if they can overlap, as "ab" and "bc" do in "abc". */
export function wildcardFor(condition: Condition): Pattern | undefined {
  if (condition.op !== 'all') return undefined;
  const patterns = condition.of.filter((part) => 'text' in part);
  const [prefix, suffix] = ['prefix', 'suffix'].map((wanted) => patterns.find(({ op }) => op === wanted)?.text);
  if (!prefix || !suffix || (prefix + suffix).includes('*')) return undefined;
  for (let shared = 1; shared <= suffix.length; shared++)
    if (prefix.endsWith(suffix.slice(0, shared))) return undefined;
  return { op: 'wildcard', text: `${prefix}*${suffix}` };
}

/** The prefix and the suffix of everything that a pattern matches. */
export function affixesOf({ op, text }: Pattern): [prefix: string, suffix: string] {
  switch (op) {
    case 'prefix':
      return [text, ''];
    case 'suffix':
      return ['', text];
    case 'wildcard': {
      const parts = text.split('*');
      return [parts[0] ?? '', parts.at(-1) ?? ''];
    }
    case 'regex':
      return [regexPrefix(text), ''];
    case 'equalsIgnoreCase':
    case 'cidr':
      return ['', ''];
  }
}
