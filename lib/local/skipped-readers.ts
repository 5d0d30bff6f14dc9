import type { RuntimeEvent } from './events';

/** The skipped resources that would get messages from one that runs: a queue, a table's stream or a bucket. */
export class SkippedReaders {
  private readonly readers = new Set<{ readonly sourceArn: string; readonly description: string }>();

  constructor(private readonly emit: (event: RuntimeEvent) => void) {}

  /** Returns how to remove it. */
  add(sourceArn: string, description: string): () => unknown {
    const reader = { sourceArn, description };
    this.readers.add(reader);
    return () => this.readers.delete(reader);
  }

  of(sourceArn: string): string[] {
    return [...this.readers].filter((reader) => reader.sourceArn === sourceArn).map(({ description }) => description);
  }

  /** Says that this change would have reached each of them. */
  report(sourceArn: string, change: string): void {
    for (const description of this.of(sourceArn))
      this.emit({ type: 'unsupported', reason: `${change} would reach ${description}` });
  }
}
