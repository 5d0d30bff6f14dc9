// Which ARNs, as `References` writes them, are one resource, and which may be.

import { append } from '../../util/collections';
import { PLACEHOLDER, UNKNOWN } from './references';

const PART = String.raw`((?:\$\{[^}]*\}|[^:$])*)`;
const ARN = new RegExp(`^arn:${PART}:${PART}:${PART}:${PART}:(.+)$`, 's');

interface Arn {
  readonly service: string;
  readonly region: string;
  readonly account: string;
  readonly name: string;
}

export function parseArn(text: string): Arn | undefined {
  const [, , service = '', region = '', account = '', name] = ARN.exec(text) ?? [];
  return name === undefined ? undefined : { service, region, account, name };
}

/**
 * Maps each text to the first that names the same resource. A region or an account that is written out is taken for
 * the stack's own, unless the same name also occurs with another.
 */
export function unifyArns(texts: Iterable<string>): Map<string, string> {
  const byName = new Map<string, [string, Arn][]>();
  for (const text of new Set(texts)) {
    const arn = parseArn(text);
    if (arn) append(byName, `${arn.service}:${arn.name}`, [text, arn]);
  }
  const unified = new Map<string, string>();
  for (const group of byName.values()) {
    const agree = (part: 'region' | 'account'): boolean =>
      new Set(group.map(([, arn]) => arn[part]).filter((text) => !text.startsWith('${AWS::'))).size <= 1;
    const oneEnvironment = agree('region') && agree('account');
    const firsts = new Map<string, string>();
    for (const [text, { region, account }] of group) {
      const environment = oneEnvironment ? '' : `${region}:${account}`;
      if (!firsts.has(environment)) firsts.set(environment, text);
      unified.set(text, firsts.get(environment) ?? text);
    }
  }
  return unified;
}

/** Whether some values of their placeholders make two texts the same ARN. */
export function mayBeSame(a: string, b: string): boolean {
  if (a.includes(UNKNOWN) || b.includes(UNKNOWN)) return true;
  const [one, other] = [parseArn(a), parseArn(b)];
  if (!one || !other) return mayBeEqual(a, b);
  return (['region', 'account', 'name'] as const).every((part) => mayBeEqual(one[part], other[part]));
}

function mayBeEqual(a: string, b: string): boolean {
  const [one, other] = [a.split(PLACEHOLDER), b.split(PLACEHOLDER)];
  const covers = (pattern: string[], text: string[]): boolean =>
    pattern.length > 1 && (text[0] ?? '').startsWith(pattern[0] ?? '');
  const ends = (pattern: string[], text: string[]): boolean =>
    pattern.length > 1 && (text.at(-1) ?? '').endsWith(pattern.at(-1) ?? '');
  return a === b || ((covers(one, other) || covers(other, one)) && (ends(one, other) || ends(other, one)));
}
