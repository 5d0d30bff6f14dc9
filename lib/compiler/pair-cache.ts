const INITIAL_SLOTS = 1 << 8;
const MAX_ENTRIES = 1 << 17;

/**
 * Results by a pair of ids, in an open-addressed table that empties itself when it is full. A `Map` would need the
 * pair as one key, and a number that large is allocated for every lookup.
 */
export class PairCache<T> {
  private pairs = new Int32Array(2 * INITIAL_SLOTS);
  private values = new Array<T | undefined>(INITIAL_SLOTS).fill(undefined);
  private size = 0;

  get(a: number, b: number): T | undefined {
    return this.values[this.slotOf(a, b)];
  }

  set(a: number, b: number, value: T): void {
    if (this.size >= MAX_ENTRIES) this.clear();
    else if (2 * this.size >= this.values.length) this.grow();
    const slot = this.slotOf(a, b);
    if (this.values[slot] === undefined) this.size++;
    this.pairs[2 * slot] = a;
    this.pairs[2 * slot + 1] = b;
    this.values[slot] = value;
  }

  clear(slots = INITIAL_SLOTS): void {
    this.pairs = new Int32Array(2 * slots);
    this.values = new Array<T | undefined>(slots).fill(undefined);
    this.size = 0;
  }

  /** The slot that holds the pair, or the free one where it belongs. */
  private slotOf(a: number, b: number): number {
    const { pairs, values } = this;
    const mask = values.length - 1;
    const hash = Math.imul(Math.imul(a, 0x9e3779b1) + b, 0x85ebca6b);
    let slot = (hash ^ (hash >>> 15)) & mask;
    while (values[slot] !== undefined && (pairs[2 * slot] !== a || pairs[2 * slot + 1] !== b)) slot = (slot + 1) & mask;
    return slot;
  }

  private grow(): void {
    const { pairs, values } = this;
    this.clear(4 * values.length);
    for (let slot = 0; slot < values.length; slot++) {
      const value = values[slot];
      if (value !== undefined) this.set(pairs[2 * slot] as number, pairs[2 * slot + 1] as number, value);
    }
  }
}
