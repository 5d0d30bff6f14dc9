// A long text that is searched for many needles. It is scanned until that has cost about as much as sorting its
// suffixes would. From then on a search is a binary one, so all searches together take little more than the text.

import { lowerBound } from '../../util/collections';

/** Hears of work that neither the message's size nor the table's bounds. It may throw, to end that work. */
export type Spend = (steps: number) => void;

const SCANS_BEFORE_SORTING = 128;
/** A shorter text is scanned as quickly as it would be looked up. */
const MIN_SORTED_LENGTH = 4096;
const CODE_UNITS = 2 ** 16;

export class Haystack {
  private scanned = 0;
  private suffixes: Int32Array | undefined;
  private readonly occurrences = new Map<string, Int32Array>();

  constructor(
    readonly text: string,
    private readonly spend: Spend,
  ) {}

  /** As `text.indexOf`, for a `from` within the text. */
  indexOf(needle: string, from: number): number {
    const { text } = this;
    if (needle === '') return from;
    if (text.length < MIN_SORTED_LENGTH || this.scanned < SCANS_BEFORE_SORTING * text.length) {
      const found = text.indexOf(needle, from);
      this.scanned += (found < 0 ? text.length : found + needle.length) - from;
      return found;
    }
    const places = this.occurrences.get(needle) ?? this.locate(needle);
    return places[lowerBound(places, from)] ?? -1;
  }

  private locate(needle: string): Int32Array {
    this.suffixes ??= sortedSuffixes(this.text);
    const { text, suffixes } = this;
    const firstThatIsNot = (before: (start: string) => boolean): number => {
      let low = 0;
      for (let high = suffixes.length; low < high; ) {
        const middle = (low + high) >>> 1;
        const at = suffixes[middle] as number;
        if (before(text.slice(at, at + needle.length))) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    const [from, to] = [firstThatIsNot((start) => start < needle), firstThatIsNot((start) => start <= needle)];
    this.spend(4 * (to - from));
    const places = suffixes.slice(from, to).sort();
    this.occurrences.set(needle, places);
    return places;
  }
}

/** A suffix array. Each round knows the order by the first `span` characters, and finds that by twice as many. */
function sortedSuffixes(text: string): Int32Array {
  const { length } = text;
  const order = new Int32Array(length);
  const slots = new Int32Array(Math.max(length, CODE_UNITS) + 1);
  let [ranks, spare] = [new Int32Array(length), new Int32Array(length)];
  const sortSpareByRank = (): void => {
    slots.fill(0);
    for (let at = 0; at < length; at++) (slots[(ranks[at] as number) + 1] as number)++;
    for (let at = 1; at < slots.length; at++) (slots[at] as number) += slots[at - 1] as number;
    for (let at = 0; at < length; at++) {
      const start = spare[at] as number;
      order[(slots[ranks[start] as number] as number)++] = start;
    }
  };
  for (let at = 0; at < length; at++) {
    ranks[at] = text.charCodeAt(at);
    spare[at] = at;
  }
  sortSpareByRank();

  for (let span = 1, highest = 0; highest < length - 1; span *= 2) {
    // In the order of their second halves, with those that have none first.
    let filled = 0;
    for (let at = length - span; at < length; at++) spare[filled++] = at;
    for (let at = 0; at < length; at++)
      if ((order[at] as number) >= span) spare[filled++] = (order[at] as number) - span;
    sortSpareByRank();
    highest = 0;
    for (let at = 0, before = order[0] as number; at < length; at++) {
      const start = order[at] as number;
      if (ranks[start] !== ranks[before] || ranks[start + span] !== ranks[before + span]) highest++;
      spare[start] = highest;
      before = start;
    }
    [ranks, spare] = [spare, ranks];
  }
  return order;
}
