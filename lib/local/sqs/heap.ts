/** A min-heap that can also remove any item. An item's rank must not change while it is inside. */
export class Heap<T> {
  private readonly items: T[] = [];
  private readonly places = new Map<T, number>();

  constructor(private readonly rank: (item: T) => number) {}

  get size(): number {
    return this.items.length;
  }

  get first(): T | undefined {
    return this.items[0];
  }

  add(item: T): void {
    this.settle(item, this.items.push(item) - 1);
  }

  delete(item: T): boolean {
    const place = this.places.get(item);
    if (place === undefined) return false;
    this.places.delete(item);
    const last = this.items.pop() as T;
    if (last !== item) this.settle(last, place);
    return true;
  }

  /** Moves a gap up or down from `start` until the item fits it. */
  private settle(item: T, start: number): void {
    const rank = this.rank(item);
    let gap = start;
    for (;;) {
      const [parent, left] = [(gap - 1) >> 1, 2 * gap + 1];
      const child = this.rankAt(left + 1) < this.rankAt(left) ? left + 1 : left;
      const next = gap > 0 && this.rankAt(parent) > rank ? parent : this.rankAt(child) < rank ? child : undefined;
      this.put(next === undefined ? item : (this.items[next] as T), gap);
      if (next === undefined) return;
      gap = next;
    }
  }

  private rankAt(place: number): number {
    return place < this.items.length ? this.rank(this.items[place] as T) : Number.POSITIVE_INFINITY;
  }

  private put(item: T, place: number): void {
    this.items[place] = item;
    this.places.set(item, place);
  }
}
