import { NO_TYPE } from '../../formats/counts';
import type { Traffic } from '../../operations/traffic/traffic';
import { counted, grouped, inLine, printable } from '../../util/text';
import { columns } from '../terminal/output';
import { indent, section } from '../terminal/text';

/** With the titles, these come to at most 40 lines. */
const SCREEN = { types: 12, receivers: 6, changes: 5, typeWidth: 60, toWidth: 40, width: 130 };
const CHANGES: Readonly<Record<Traffic['changes'][number]['change'], string>> = {
  subscribed: 'subscribed',
  left: 'left',
  'changed-filter': 'changed its filter',
};
const PARTIAL =
  'The safety net is off, so these counts are partial: they leave out the messages that SNS delivers by itself.';

export function trafficLines(traffic: Traffic, all = false): string[] {
  const { since, until, messages, types, hours, idle, uncounted, changes, partial } = traffic;
  const limit = (name: keyof typeof SCREEN): number => (all ? Infinity : SCREEN[name]);
  const table = (rows: readonly string[][], max: number): string[] => [
    ...columns(rows.slice(0, max), '  '),
    ...(rows.length > max ? [`  ...and ${grouped(rows.length - max)} more. Add --all to see them.`] : []),
  ];
  const list = (names: readonly string[]): string[] =>
    indent(all || names.length === 0 ? names : [fitted(names, SCREEN.width)]);

  const typeRows = types.map(({ type, count, lastSeen, parked, dropped, to }) => {
    const shares = [['(parked)', parked], ['(dropped)', dropped], ...Object.entries(to)] as const;
    const cells = shares.flatMap(([name, times]) =>
      times === 0 ? [] : times === count ? name : `${name} ${grouped(times)}`,
    );
    return [
      cut(type ?? NO_TYPE, limit('typeWidth')),
      grouped(count),
      minute(lastSeen),
      fitted(cells, limit('toWidth')),
    ];
  });
  const receivers = new Map<string, { messages: number; types: number }>();
  for (const { to } of types)
    for (const [name, times] of Object.entries(to)) {
      const { messages = 0, types = 0 } = receivers.get(name) ?? {};
      receivers.set(name, { messages: messages + times, types: types + 1 });
    }
  const receiverRows = [...receivers]
    .sort(([, a], [, b]) => b.messages - a.messages)
    .map(([name, { messages, types }]) => [name, counted(messages), counted(types, 'type')]);
  const changeRows = changes.toReversed().map(({ at, name, change }) => [minute(at), name, CHANGES[change]]);

  const first = hours[0]?.hour ?? since;
  const begins = first > since ? ` The first came in the hour from ${minute(first)}.` : '';
  return [
    `${counted(messages)} of ${counted(types.length, 'type')} from ${minute(since)} to ${minute(until)} UTC.${begins}`,
    ...(partial ? [PARTIAL] : []),
    ...(types.length > 0 ? ['', ...table([['Type', 'Messages', 'Last seen', 'To'], ...typeRows], limit('types'))] : []),
    ...section('Receivers', table(receiverRows, limit('receivers'))),
    ...section('Got nothing', list(idle)),
    ...section('Not counted, as the router cannot tell what SNS gives them', list(uncounted)),
    ...section('Changes, latest first', table(changeRows, limit('changes'))),
  ];
}

/** As many as fit the width, and at least one. */
function fitted(names: readonly string[], width: number): string {
  let [shown, length] = [0, 0];
  for (const name of names) {
    length += name.length + ', '.length;
    if (shown > 0 && length > width - ' and 999 more'.length) break;
    shown++;
  }
  return inLine(names, shown);
}

function cut(type: string, width: number): string {
  const text = printable(type);
  return text.length > width ? `${text.slice(0, width / 2 - 3)}...${text.slice(-width / 2)}` : text;
}

function minute(time: string): string {
  return time.slice(0, 16).replace('T', ' ');
}
