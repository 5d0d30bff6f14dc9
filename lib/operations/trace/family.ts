// Which messages belong to one story: the first, its parts and its hops. Their ids start alike, which is enough to
// pick candidates. Their attributes then tell a part from a message whose own id happens to end in `#1`.

import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import { HOP_SUFFIX, hopId, hopPrefix, MAX_HOP_PREFIX } from '../../formats/hop-id';
import { LATER_STOPS, NEXT_STOP, splitStops } from '../../routes/slip';
import { append } from '../../util/collections';
import type { Sighting } from './types';

const PART_SUFFIX = /#\d+$/;
const SUFFIX = /(#\d+|~[\da-f]{32})$/;

/** A quick test, which no id of this one's family fails. */
export function candidateTest(id: string): (other: string) => boolean {
  const first = ancestorsOf(id).at(-1) ?? id;
  const stem = hopPrefix(first);
  const start = /^[a-z\d-]*/i.exec(stem)?.[0] ?? '';
  return (other) => {
    if (!other.startsWith(start)) return false;
    const prefix = hopPrefix(other);
    return prefix.startsWith(stem) && /^($|[#~])/.test(prefix.slice(stem.length));
  };
}

/** It is neither a part nor a hop. */
export function isFirst(sighting: Sighting): boolean {
  return rootByName(sighting) === sighting.id;
}

/** Each member of the family of `id`, and whether it surely is one. */
export function familyOf<S extends Sighting>(id: string, candidates: readonly S[]): Map<S, boolean> {
  const [byId, byPrefix] = [new Map<string, S>(), new Map<string, S[]>()];
  for (const each of candidates) byId.set(each.id, each);
  for (const each of byId.values()) append(byPrefix, hopPrefix(each.id), each);

  function parentOf(child: S): S | undefined {
    if (!HOP_SUFFIX.test(child.id))
      return splitsOf(child) > 0 && PART_SUFFIX.test(child.id)
        ? byId.get(child.id.replace(PART_SUFFIX, ''))
        : undefined;
    const stops = [attribute(child, NEXT_STOP) ?? '', ...splitStops(attribute(child, LATER_STOPS) ?? '')];
    return byPrefix.get(hopPrefix(child.id))?.find((each) => hopId(each.id, stops) === child.id);
  }
  const eldestOf = (each: S): S => {
    const parent = parentOf(each);
    return parent ? eldestOf(parent) : each;
  };
  const eldest = new Map(candidates.map((each) => [each, eldestOf(each)]));

  const named = [...eldest].filter(([each]) => each.id === id || each.envelope.MessageId === id);
  const roots = new Set(named.length > 0 ? named.map(([, first]) => rootByName(first)) : [id]);
  // A part or a hop that was delivered is seen only in the archive, but another of the same message may be in a queue.
  const ancestors = named.length > 0 ? [] : ancestorsOf(id);
  const firsts = new Set(named.map(([, first]) => first.id));
  const prefixes = new Set([...roots].map(hopPrefix));
  const family = new Map<S, boolean>();
  for (const [each, first] of eldest) {
    const root = rootByName(first);
    const isOwn = roots.has(root) || (ancestors.includes(root) && hasOffspring(each));
    // A hop's id keeps only so much of the first, so where the hops between are missing, it may be another message's.
    const isLooseHop = first.id.slice(root.length).includes('~') && !firsts.has(first.id);
    if (isOwn || (isLooseHop && prefixes.has(root)))
      family.set(each, isOwn && !(isLooseHop && root.length >= MAX_HOP_PREFIX));
  }
  return family;
}

/** The id without each of its suffixes in turn. */
function ancestorsOf(id: string): string[] {
  const ancestors: string[] = [];
  for (let rest = id; SUFFIX.test(rest) && ancestors.length < 100; ancestors.push(rest))
    rest = rest.replace(SUFFIX, '');
  return ancestors;
}

/** The id of the first message, as far as this one alone can tell. */
function rootByName(sighting: Sighting): string {
  const onSlip = attribute(sighting, NEXT_STOP) !== undefined;
  let [root, splits] = [sighting.id, splitsOf(sighting)];
  for (;;) {
    if (onSlip && HOP_SUFFIX.test(root)) root = root.replace(HOP_SUFFIX, '');
    else if (splits-- > 0 && PART_SUFFIX.test(root)) root = root.replace(PART_SUFFIX, '');
    else return root;
  }
}

/** Whether its story is known to have parts or hops. */
function hasOffspring(sighting: Sighting): boolean {
  return !isFirst(sighting) || attribute(sighting, LATER_STOPS) !== undefined;
}

function splitsOf(sighting: Sighting): number {
  if (attribute(sighting, RESERVED_ATTRIBUTES.part) === undefined) return 0;
  return 1 + (attribute(sighting, RESERVED_ATTRIBUTES.splits)?.split(',').length ?? 0);
}

function attribute({ envelope }: Sighting, name: string): string | undefined {
  return envelope.MessageAttributes?.[name]?.Value;
}
