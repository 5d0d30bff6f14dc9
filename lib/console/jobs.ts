// Work that reads queues or the archive. It belongs to the server, so a tab that closes changes nothing. A router's
// jobs run one at a time, as two that read one queue would hide messages from each other.

import { randomUUID } from 'node:crypto';
import { messageOf } from '../util/text';

export interface JobState<Result> {
  readonly id: string;
  state: 'waiting' | 'running' | 'done' | 'failed';
  /** Of messages so far. */
  count: number;
  stopped: boolean;
  endedAt?: string;
  readonly warnings: string[];
  result?: Result;
  error?: string;
}

export interface Reporter {
  readonly signal: AbortSignal;
  onProgress(count: number): void;
  onWarning(sentence: string): void;
}

const MAX_UNFINISHED = 20;

export class Jobs {
  private readonly lastOf = new Map<string, Promise<void>>();
  private readonly unfinished = new Map<string, AbortController>();

  /** The state that it gives changes as the job goes on. */
  start<Result>(router: string, work: (reporter: Reporter) => Promise<Result>): JobState<Result> {
    if (this.unfinished.size >= MAX_UNFINISHED)
      throw new Error(`${MAX_UNFINISHED} jobs are under way or waiting. Stop one, or let them end.`);
    const job: JobState<Result> = { id: randomUUID(), state: 'waiting', count: 0, stopped: false, warnings: [] };
    const stopper = new AbortController();
    const run = async (): Promise<void> => {
      const { signal } = stopper;
      job.state = 'running';
      try {
        if (signal.aborted) throw new Error('It was stopped before it began.');
        job.result = await work({
          signal,
          onProgress: (count) => (job.count = count),
          onWarning: (sentence) => job.warnings.push(sentence.replace(/^warning: /, '')),
        });
        job.state = 'done';
      } catch (error) {
        job.error = messageOf(error);
        job.state = 'failed';
      }
      job.stopped = signal.aborted;
      job.endedAt = new Date().toISOString();
      this.unfinished.delete(job.id);
    };
    this.unfinished.set(job.id, stopper);
    this.lastOf.set(router, (this.lastOf.get(router) ?? Promise.resolve()).then(run));
    return job;
  }

  stop(id: string): void {
    this.unfinished.get(id)?.abort();
  }

  async close(): Promise<void> {
    for (const stopper of this.unfinished.values()) stopper.abort();
    await Promise.all(this.lastOf.values());
  }
}

/** Keeps the latest entries of a map. */
export function remember<Value>(map: Map<string, Value>, key: string, value: Value, max: number): Value {
  map.delete(key);
  map.set(key, value);
  for (const oldest of [...map.keys()].slice(0, -max)) map.delete(oldest);
  return value;
}
