// The largest router: 200 destinations with the longest names, in four groups.

export const wideName = (at) => `d${at}`.padEnd(80, 'x');

export function wideTable(length = 200, typeOf = (at) => `t${at}`) {
  const routes = Array.from({ length }, (_, at) => ({ name: `r${at}`, when: { type: typeOf(at) }, to: wideName(at) }));
  return { headers: { type: 'string' }, routes };
}

export const inGroups = ({ routes }, size = 50) =>
  Object.fromEntries(routes.map(({ to }, at) => [to, { group: `g${Math.floor(at / size)}` }]));
