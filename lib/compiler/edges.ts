/** A node's edges while they are collected. Most turn out to be those of a known node, so the arrays are reused. */
export class Edges<T> {
  /** Only the first `count` of each mean anything. */
  readonly starts: number[] = [];
  readonly children: T[] = [];
  count = 0;

  reset(): this {
    this.count = 0;
    return this;
  }

  add(start: number, child: T): void {
    if (this.count > 0 && this.children[this.count - 1] === child) return;
    this.starts[this.count] = start;
    this.children[this.count++] = child;
  }
}
