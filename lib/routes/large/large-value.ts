// A long list or a long string, indexed so that a pattern is tried only on the elements that may meet it. A string is
// a list of one. Each index is made when a query first needs it.

import { append, lowerBound } from '../../util/collections';
import { type AddressRange, parseAddress } from '../address';
import { foldCase, type Text } from '../strings';
import { Haystack, type Spend } from './haystack';
import { caseless, EDGE, type Needle, type Query } from './query';

/** Up to this size, trying each condition on a value is as quick as indexing it. */
export const MAX_SMALL_SIZE = 1024;
/** What it costs to turn to an element, beside its characters. A step takes as long as a regex does for a character. */
const ELEMENT_STEPS = 10;
const MAX_SCANNED_LENGTH = 256;

/** What it costs to try one condition on a value. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (!Array.isArray(value)) return 0;
  let size = ELEMENT_STEPS * value.length;
  for (const element of value) if (typeof element === 'string') size += element.length;
  return size;
}

export class LargeValue {
  private readonly distinct: ReadonlySet<string>;
  private readonly elements: readonly string[];
  /** Where the edge before each element is in the haystack. */
  private readonly edges: number[] = [];
  private readonly answers = new Map<string, boolean>();
  private readonly haystack: Haystack;
  private caselessHaystack: Haystack | undefined;
  private byFolded: Map<string, number[]> | undefined;
  private byAddress: { readonly addresses: bigint[]; readonly positions: number[] } | undefined;

  constructor(
    elements: readonly string[],
    private readonly spend: Spend = () => {},
  ) {
    this.distinct = new Set(elements);
    this.elements = [...this.distinct];
    let edge = 0;
    for (const { length } of this.elements) {
      this.edges.push(edge);
      edge += EDGE.length + length;
    }
    this.haystack = new Haystack(EDGE + this.elements.join(EDGE) + EDGE, spend);
  }

  has(literal: unknown): boolean {
    return this.distinct.has(literal as string);
  }

  /** Whether some element meets the query. */
  some(query: Query): boolean {
    const answer = this.answers.get(query.key) ?? this.search(query);
    this.answers.set(query.key, answer);
    return answer;
  }

  /** Whether each element meets one of the queries. It reads up to the first that meets none. */
  every(queries: readonly Query[]): boolean {
    return this.elements.every((_, at) => queries.some((query) => this.meets(at, query)));
  }

  private search(query: Query): boolean {
    for (const at of this.candidates(query)) if (query.proves || this.meets(at, query)) return true;
    return false;
  }

  private meets(at: number, query: Query): boolean {
    const element = this.elements[at] as string;
    const isShort = element.length <= MAX_SCANNED_LENGTH;
    this.spend(ELEMENT_STEPS + query.scans * element.length);
    return query.meets(element, isShort ? element : this.searchable(at));
  }

  private searchable(at: number): Text {
    const element = this.elements[at] as string;
    const start = (this.edges[at] as number) + EDGE.length;
    return {
      length: element.length,
      startsWith: (text) => element.startsWith(text),
      endsWith: (text) => element.endsWith(text),
      indexOf: (text, from) => {
        this.spend(ELEMENT_STEPS);
        const found = this.haystack.indexOf(text, start + from) - start;
        return found >= 0 && found + text.length <= element.length ? found : -1;
      },
    };
  }

  private *candidates({ folded, range, alternatives }: Query): Generator<number> {
    if (folded !== undefined) return yield* this.withFolded(folded);
    if (range) return yield* this.within(range);
    const tried = new Set<number>();
    for (const needles of alternatives) {
      for (let at = this.holding(needles, 0); at >= 0; at = this.holding(needles, at + 1)) {
        if (!tried.has(at)) yield at;
        if (alternatives.length > 1) tried.add(at);
      }
    }
  }

  /** The first element from here on that holds all the needles, or -1. Each needle in turn skips those that lack it. */
  private holding(needles: readonly Needle[], from: number): number {
    const { edges } = this;
    if (from >= edges.length) return -1;
    let at = from;
    for (let turn = 0, agreed = 0; agreed < needles.length; turn++) {
      const { text, anyCase } = needles[turn % needles.length] as Needle;
      this.spend(ELEMENT_STEPS);
      const found = this.haystackFor(anyCase).indexOf(text, edges[at] as number);
      if (found < 0) return -1;
      const holder = lowerBound(edges, found + 1) - 1;
      agreed = holder === at ? agreed + 1 : 1;
      at = holder;
    }
    return at;
  }

  private haystackFor(anyCase: boolean): Haystack {
    if (!anyCase) return this.haystack;
    this.caselessHaystack ??= new Haystack(caseless(this.haystack.text), this.spend);
    return this.caselessHaystack;
  }

  private withFolded(folded: string): readonly number[] {
    if (!this.byFolded) {
      this.byFolded = new Map();
      for (const [at, element] of this.elements.entries()) append(this.byFolded, foldCase(element), at);
    }
    return this.byFolded.get(folded) ?? [];
  }

  private *within({ first, last }: AddressRange): Generator<number> {
    if (!this.byAddress) {
      const sorted = this.elements
        .flatMap((element, at) => {
          const address = parseAddress(element);
          return address === undefined ? [] : { address, at };
        })
        .sort((a, b) => (a.address < b.address ? -1 : Number(a.address > b.address)));
      this.byAddress = { addresses: sorted.map(({ address }) => address), positions: sorted.map(({ at }) => at) };
    }
    const { addresses, positions } = this.byAddress;
    const end = lowerBound(addresses, last + 1n);
    for (let at = lowerBound(addresses, first); at < end; at++) yield positions[at] as number;
  }
}
