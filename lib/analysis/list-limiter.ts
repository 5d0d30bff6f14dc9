/** Cuts the lists of one report to a length, and counts what each lost. */
export class ListLimiter {
  /** By the name of the list. One that is whole has no entry. */
  readonly omitted: Record<string, number> = {};

  constructor(readonly max: number) {}

  take<T>(list: string, items: readonly T[]): T[] {
    this.omit(list, items.length - this.max);
    return items.slice(0, this.max);
  }

  /** Keeps the items that rank lowest, in their own order. */
  takeBy<T>(list: string, items: readonly T[], rank: (item: T) => number): T[] {
    const ranked = items.toSorted((a, b) => rank(a) - rank(b));
    const kept = new Set(this.take(list, ranked));
    return items.filter((item) => kept.has(item));
  }

  omit(list: string, count: number): void {
    if (count > 0) this.omitted[list] = (this.omitted[list] ?? 0) + count;
  }
}
