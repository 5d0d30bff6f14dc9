// A topology as a Mermaid flowchart. Solid arrows are SNS's subscriptions, and dotted ones the router Lambda's sends.

import type { Topology } from '../../analysis/graph/topology';
import { counted, printable } from '../../util/text';
import { indent } from '../terminal/text';

const ROUTES_PER_LABEL = 3;
const MAX_NAME_LENGTH = 40;

export function mermaid({
  destinations,
  dropped,
  parked,
  external,
  split,
  taps,
  bodyFiltered,
  omitted,
}: Topology): string[] {
  // Ids are made up, as a destination may be called "end" or "topic".
  const queues = destinations.map((destination, at) => ({ ...destination, id: `q${at + 1}` }));
  const edge = (from: string, arrow: string, routes: readonly string[], to: string, prefix = ''): string[] =>
    routes.length > 0 ? [`${from} ${arrow}|"${prefix}${label(routes, taps)}"| ${to}`] : [];
  const lines = [
    'topic(["SNS topic"])',
    ...queues.map(({ id, name }) => `${id}["${text(name)}"]`),
    ...(omitted.destinations
      ? [`more["and ${counted(omitted.destinations, 'more destination')}: raise --limit"]`]
      : []),
    ...queues.flatMap(({ id, name, sns }) =>
      edge('topic', '-->', sns, id, bodyFiltered.includes(name) ? 'body filter: ' : ''),
    ),
    ...edge('topic', '-->', external, 'external(["other subscriptions"])'),
    'topic --> fallback["fallback queue"] --> router{{"router Lambda"}}',
    ...queues.flatMap((queue) => edge('router', '-.->', queue.function, queue.id)),
    ...edge('router', '-.->', split, 'topic', 'parts: '),
    ...edge('router', '-.->', dropped, 'dropped(["dropped, counted"])'),
    'router -.->|"no route"| unmatched["unmatched queue"]',
    ...edge('router', '-.->', parked, 'unmatched'),
  ];
  return ['flowchart LR', ...indent(lines)];
}

function label(routes: readonly string[], taps: readonly string[]): string {
  const short = (name: string): string => {
    const characters = [...name];
    return characters.length > MAX_NAME_LENGTH ? `${characters.slice(0, MAX_NAME_LENGTH).join('')}...` : name;
  };
  const names = routes
    .slice(0, ROUTES_PER_LABEL)
    .map((name) => text(short(name)) + (taps.includes(name) ? ' (tap)' : ''));
  return names.join(', ') + (routes.length > names.length ? ' and others' : '');
}

/**
 * Mermaid reads HTML, Markdown, icons and its own syntax in a label, so all but plain characters become entities. So
 * does the start of a list, and the space in "direction TB", which it finds anywhere in a line.
 */
const NOT_PLAIN = /^[-\d ]+(?=[. ]|$)|(?<=direction) |(?<![a-z\d])_|_(?![a-z\d])|[^\p{L}\p{N} ._-]/giu;

function text(name: string): string {
  return printable(name).replace(NOT_PLAIN, (found) => [...found].map((each) => `#${each.codePointAt(0)};`).join(''));
}
