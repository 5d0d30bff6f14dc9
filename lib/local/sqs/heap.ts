/** A min-heap that can also remove any item. An item's priority must not change while it is inside. */
export class Heap<T> {
  private readonly items: T[] = [];
  private readonly indexes = new Map<T, number>();

  constructor(private readonly priority: (item: T) => number) {}

  get size(): number {
    return this.items.length;
  }

  get first(): T | undefined {
    return this.items[0];
  }

  add(item: T): void {
    this.sift(item, this.items.push(item) - 1);
  }

  delete(item: T): boolean {
    const index = this.indexes.get(item);
    if (index === undefined) return false;
    this.indexes.delete(item);
    const last = this.items.pop() as T;
    if (last !== item) this.sift(last, index);
    return true;
  }

  /** Moves a gap up or down from `start` until the item fits it. */
  private sift(item: T, start: number): void {
    const priority = this.priority(item);
    let gap = start;
    for (;;) {
      const [parent, left] = [(gap - 1) >> 1, 2 * gap + 1];
      const child = this.priorityAt(left + 1) < this.priorityAt(left) ? left + 1 : left;
      const next =
        gap > 0 && this.priorityAt(parent) > priority ? parent : this.priorityAt(child) < priority ? child : undefined;
      this.put(next === undefined ? item : (this.items[next] as T), gap);
      if (next === undefined) return;
      gap = next;
    }
  }

  private priorityAt(index: number): number {
    return index < this.items.length ? this.priority(this.items[index] as T) : Number.POSITIVE_INFINITY;
  }

  private put(item: T, index: number): void {
    this.items[index] = item;
    this.indexes.set(item, index);
  }
}
