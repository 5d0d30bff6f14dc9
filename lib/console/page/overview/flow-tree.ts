// The flow as a tree that fits a screen: the topic, each kind of receiver, and then receivers or groups of them.

import type { Traffic } from '../../../operations/traffic/traffic';
import { append } from '../../../util/collections';
import { printable } from '../../../util/text';
import { count, includes, NO_TYPE, sum, typeName } from '../data/format';
import type { Params } from '../data/place';
import { type ReceiverRow, receiverRows } from '../traffic/receiver-rows';

export interface FlowNode {
  readonly label: string;
  readonly note?: string | undefined;
  /** `undefined` where the router cannot count them. */
  readonly messages: number | undefined;
  readonly tone?: 'parked' | 'dropped';
  /** Where a click leads: to another view, or to this one with other parameters. */
  readonly link?: { readonly path?: string; readonly params: Params };
  readonly children?: readonly FlowNode[];
}

const MAX_LEAVES = 10;
const KINDS = { destination: 'Destinations', claim: 'Claims', subscriber: 'Subscribers' } as const;
const WORD = /^[^-_.:]*[-_.:]?/;

export function topicTree(traffic: Traffic, { search, group = '', all, view }: Params): FlowNode {
  const shown = receiverRows(traffic).filter(
    ({ name, left, messages }) => (!left || messages) && name.startsWith(group) && includes(name, search),
  );
  const kinds = Object.entries(KINDS).flatMap(([kind, label]): FlowNode[] => {
    const own = shown.filter((each) => each.kind === kind);
    const leaves = own.length > MAX_LEAVES && view !== 'each' ? grouped(own) : own.map(leafOf);
    return own.length === 0
      ? []
      : [{ label, note: count(own.length, 'receiver'), messages: total(own), children: all ? leaves : folded(leaves) }];
  });
  const [parked, dropped] = (['parked', 'dropped'] as const).map((tone) =>
    sum(traffic.types.map((type) => type[tone])),
  ) as [number, number];
  const outcomes: FlowNode[] = [
    { label: 'Parked', tone: 'parked', messages: parked, link: { path: '/types', params: { show: 'parked' } } },
    { label: 'Dropped', tone: 'dropped', messages: dropped },
  ];
  const children = search || group ? [] : outcomes.filter(({ messages }) => messages);
  const undelivered =
    children.length > 0
      ? [{ label: 'Not routed', messages: parked + dropped, tone: children.at(-1)?.tone, children }]
      : [];
  return {
    label: 'Topic',
    note: count(traffic.types.length, 'type'),
    messages: traffic.messages,
    children: [...kinds, ...undelivered],
  };
}

/** One receiver, and the types that it gets. */
export function receiverTree(traffic: Traffic, name: string, { all }: Params): FlowNode {
  const { types = [], messages = 0 } = receiverRows(traffic).find((each) => each.name === name) ?? {};
  const leaves = types.map(([type, messages]) => ({
    label: typeName(type),
    messages,
    link: { path: '/types', params: { type: type ?? NO_TYPE } },
  }));
  const link = { path: '/receivers', params: { name } };
  return {
    label: printable(name),
    note: count(types.length, 'type'),
    messages,
    link,
    children: all ? leaves : folded(leaves),
  };
}

function leafOf({ name, messages, left }: ReceiverRow): FlowNode {
  return {
    label: printable(name),
    note: left ? 'has left' : undefined,
    messages,
    link: { params: { focus: name, all: undefined } },
  };
}

/** By the first word in which their names differ, which is often a team's. */
function grouped(receivers: readonly ReceiverRow[], prefix = ''): FlowNode[] {
  const groups = new Map<string, ReceiverRow[]>();
  for (const each of receivers) append(groups, prefix + WORD.exec(each.name.slice(prefix.length))?.[0], each);
  const [first = prefix] = groups.keys();
  if (groups.size === 1 && first !== prefix) return grouped(receivers, first);
  const nodes = [...groups].flatMap(([start, members]): FlowNode[] => {
    if (members.length === 1 || start === prefix) return members.map(leafOf);
    const link = { params: { group: start, all: undefined } };
    return [{ label: `${printable(start)}*`, note: count(members.length, 'receiver'), messages: total(members), link }];
  });
  return nodes.sort((a, b) => (b.messages ?? -1) - (a.messages ?? -1));
}

function folded(leaves: readonly FlowNode[]): readonly FlowNode[] {
  if (leaves.length <= MAX_LEAVES + 1) return leaves;
  const rest = leaves.slice(MAX_LEAVES);
  return [
    ...leaves.slice(0, MAX_LEAVES),
    { label: `${rest.length} more`, note: 'show all', messages: total(rest), link: { params: { all: '1' } } },
  ];
}

function total(some: readonly Pick<FlowNode, 'messages'>[]): number | undefined {
  const known = some.flatMap(({ messages }) => messages ?? []);
  return known.length > 0 ? sum(known) : undefined;
}
