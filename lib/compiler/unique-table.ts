// Finds a diagram's node by its edges, so that equal sets are one object.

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

  find(level: number, starts: readonly number[], children: readonly T[]): T | undefined {
    const same = (other: T): boolean =>
      other.level === level &&
      other.children.length === children.length &&
      children.every((child, at) => child === other.children[at] && starts[at] === other.starts[at]);
    const bucket = this.buckets.get(hashOf({ level, starts, children }));
    if (Array.isArray(bucket)) return bucket.find(same);
    return bucket && same(bucket) ? bucket : undefined;
  }

  add(node: T): void {
    const hash = hashOf(node);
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
    const hash = hashOf(node);
    const bucket = this.buckets.get(hash);
    const others = Array.isArray(bucket) ? bucket.filter((other) => other !== node) : [];
    if (others.length > 0) this.buckets.set(hash, others);
    else this.buckets.delete(hash);
  }
}

function hashOf({ level, starts, children }: Omit<Node<{ readonly id: number }>, 'id'>): number {
  let hash = level;
  children.forEach(({ id }, at) => {
    hash = Math.imul(Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) + (starts[at] as number), 0x85ebca6b) + id;
  });
  return hash & 0x3fffffff;
}
