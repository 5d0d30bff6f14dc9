// The plainest reading of a route table, sharing no code with the product: a loop over the routes.

import { BlockList, isIP } from 'node:net';

function inCidr(cidr, value) {
  const [base, bits] = cidr.split('/');
  if (!isIP(value) || isIP(value) !== isIP(base)) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(bits), `ipv${isIP(base)}`);
  return list.check(value, `ipv${isIP(value)}`);
}

const OPERATORS = {
  prefix: (text, value) => value.slice(0, text.length) === text,
  suffix: (text, value) => text === '' || value.slice(-text.length) === text,
  equalsIgnoreCase: (text, value) => text.toUpperCase() === value.toUpperCase(),
  wildcard: (text, value) => new RegExp(`^${text.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 's').test(value),
  cidr: inCidr,
  regex: (text, value) => new RegExp(text).test(value),
  gt: (bound, value) => value > bound,
  gte: (bound, value) => value >= bound,
  lt: (bound, value) => value < bound,
  lte: (bound, value) => value <= bound,
  not: (condition, value) => !holds(condition, value),
};

export function holds(condition, value) {
  if (Array.isArray(condition)) return condition.some((each) => holds(each, value));
  if (Array.isArray(value)) {
    if (typeof condition !== 'object') return value.includes(condition);
    const { not, exists = true, ...patterns } = condition;
    return exists && (not === undefined || !holds(not, value)) && value.some((element) => holds(patterns, element));
  }
  if (typeof condition !== 'object') return value === condition;
  return Object.entries(condition).every(([operator, operand]) =>
    operator === 'exists'
      ? operand === (value !== undefined)
      : value !== undefined && OPERATORS[operator](operand, value),
  );
}

export function whenHolds(when, headers) {
  return [when].flat().some((all) => Object.entries(all).every(([name, each]) => holds(each, headers[name])));
}

export function firstMatch(definition, headers) {
  const matched = [];
  for (const route of definition.routes) {
    if (!whenHolds(route.when, headers) || (route.test && !route.test(headers))) continue;
    matched.push(route);
    if (!route.continue && !route.tap) break;
  }
  const to = [...new Set(matched.flatMap((route) => route.to ?? []))];
  const some = (key) => matched.some((route) => route[key] && !route.tap);
  if (some('park')) return { outcome: 'unmatched', routes: matched.map((route) => route.name), to };
  const outcome = some('split')
    ? 'split'
    : some('to')
      ? 'routed'
      : some('external')
        ? 'external'
        : some('drop')
          ? 'dropped'
          : 'unmatched';
  return { outcome, routes: matched.map((route) => route.name), to };
}
