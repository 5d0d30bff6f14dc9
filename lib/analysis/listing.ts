/** Cuts the lists of one report to a length, and counts what each lost. */
export class Listing {
  /** By the name of the list. One that is whole has no entry. */
  readonly omitted: Record<string, number> = {};

  constructor(readonly most: number) {}

  take<T>(list: string, items: readonly T[]): T[] {
    this.omit(list, items.length - this.most);
    return items.slice(0, this.most);
  }

  omit(list: string, count: number): void {
    if (count > 0) this.omitted[list] = (this.omitted[list] ?? 0) + count;
  }
}
