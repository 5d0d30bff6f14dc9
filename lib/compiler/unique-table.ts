// Finds a diagram's node by its edges, so that equal sets are one object.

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

interface Node<T> {
  readonly id: number;
  readonly level: number;
  readonly starts: readonly number[];
  readonly children: readonly T[];
}

export class UniqueTable<T extends Node<T>> {
  /** By hash. Nearly every node is alone, and an array for each would add a quarter to its size. */
  private readonly buckets = new Map<number, T | T[]>();
  private made: T[] | undefined;

  find(hash: number, level: number, edges: Edges<T>): T | undefined {
    const bucket = this.buckets.get(hash);
    if (Array.isArray(bucket)) return bucket.find((node) => hasEdges(node, level, edges));
    return bucket && hasEdges(bucket, level, edges) ? bucket : undefined;
  }

  add(hash: number, node: T): void {
    const bucket = this.buckets.get(hash);
    this.buckets.set(hash, bucket ? [node].concat(bucket) : node);
    this.made?.push(node);
  }

  /** `made` has the nodes that the work added, in order. */
  recording<R>(work: () => R): { result: R; made: readonly T[] } {
    const made: T[] = [];
    this.made = made;
    try {
      return { result: work(), made };
    } finally {
      this.made = undefined;
    }
  }

  /** Removes those of the nodes just made that are no part of the kept ones. */
  sweep(made: readonly T[], kept: readonly T[]): void {
    const live = new Set(kept);
    // A node is made after its children.
    for (const node of made.toReversed()) {
      if (live.has(node)) for (const child of node.children) live.add(child);
      else this.remove(node);
    }
  }

  private remove(node: T): void {
    const hash = hashOf(node.level, node, node.children.length);
    const bucket = this.buckets.get(hash);
    const others = Array.isArray(bucket) ? bucket.filter((other) => other !== node) : [];
    if (others.length > 0) this.buckets.set(hash, others);
    else this.buckets.delete(hash);
  }
}

function hasEdges<T>(node: Node<T>, level: number, { starts, children, count }: Edges<T>): boolean {
  if (node.level !== level || node.children.length !== count) return false;
  for (let at = 0; at < count; at++)
    if (node.children[at] !== children[at] || node.starts[at] !== starts[at]) return false;
  return true;
}

export function hashOf(
  level: number,
  { starts, children }: Pick<Node<{ readonly id: number }>, 'starts' | 'children'>,
  count: number,
): number {
  let hash = level;
  for (let at = 0; at < count; at++) {
    const { id } = children[at] as { readonly id: number };
    hash = (Math.imul(Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) + (starts[at] as number), 0x85ebca6b) + id) | 0;
  }
  return hash & 0x3fffffff;
}
