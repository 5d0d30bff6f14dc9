// Sends a destination its share of the archive, straight to its queue or topic. The checkpoint moves only past what
// has arrived, so a run that stops at any point repeats messages instead of skipping them.

import { setTimeout as sleep } from 'node:timers/promises';
import { isPermanent } from '../../aws/batch';
import type { SnsMessage } from '../../aws/message';
import type { Job } from '../../router/action';
import { execute, executeInOrder, type Targets } from '../../router/execute';
import { backoffMillis } from '../../util/backoff';
import { type Archived, comparePositions } from '../archive/order';
import type { ArchiveReader } from '../archive/reader';
import { RateLimiter } from '../rate-limiter';
import { Groups } from '../selection/groups';
import { type Choice, Selection } from '../selection/selection';
import type { Checkpoint } from './checkpoint';
import { inGroupOrder, type Ordered } from './group-order';
import { hasId, replayedMessage } from './message';
import type { Delivery, Share } from './share';

export interface ReplayerOptions extends Pick<Choice, 'type' | 'id'> {
  readonly dryRun?: boolean;
  readonly rate?: number;
}

export interface ReplayDependencies {
  readonly reader: ArchiveReader;
  readonly share: Share;
  readonly targets: Targets;
  readonly fifo: boolean;
  typeOf(message: SnsMessage): string | undefined;
}

const MAX_CHUNK = 160;
const MAX_CHUNK_BYTES = 8 * 2 ** 20;
const SEND_ATTEMPTS = 4;

export class Replayer {
  replayed = 0;
  /** How many of those to reprocess had no room for an id. */
  withoutNewId = 0;
  /** The destination's messages that it will never take. */
  readonly refused = new Groups();
  readonly selection: Selection;
  private readonly limiter: RateLimiter;

  constructor(
    private readonly deps: ReplayDependencies,
    private readonly options: ReplayerOptions,
    public checkpoint: Checkpoint,
  ) {
    this.selection = new Selection(options);
    this.limiter = new RateLimiter(options.dryRun ? undefined : options.rate);
  }

  /** Gives whether it got to the end. Where it did not, or throws, `checkpoint` says where to go on. */
  async run(signal: AbortSignal, onProgress: () => void): Promise<boolean> {
    const { position: start, until } = this.checkpoint;
    const { reader, share, typeOf } = this.deps;
    const messages = reader.read({
      since: start.publishedAt,
      until,
      mayMatch: (record) => comparePositions(record, start) >= 0,
      matches: (message) => share.deliveryOf(message) !== undefined && this.selection.accepts(message, typeOf(message)),
      signal,
    });
    // A tenth of a second's worth keeps the rate even.
    const chunkSize = Math.min(MAX_CHUNK, Math.ceil(this.limiter.perSecond / 10));
    let [chunk, bytes]: [Ordered[], number] = [[], 0];
    for await (const message of inGroupOrder(messages)) {
      if (chunk.length === chunkSize || bytes > MAX_CHUNK_BYTES) {
        if (!(await this.send(chunk, signal))) return false;
        this.checkpoint = { ...this.checkpoint, position: message.position };
        onProgress();
        [chunk, bytes] = [[], 0];
      }
      chunk.push(message);
      bytes += message.record.envelope.length;
    }
    return this.send(chunk, signal);
  }

  /** Gives false, having sent nothing, once the signal is aborted. */
  private async send(chunk: readonly Archived[], signal: AbortSignal): Promise<boolean> {
    await this.limiter.wait(signal);
    if (signal.aborted) return false;
    const jobs = chunk.flatMap((message) => this.jobOf(message) ?? []);
    this.limiter.consume(jobs.length);
    if (this.options.dryRun) this.replayed += jobs.length;
    else await this.deliver(jobs);
    return true;
  }

  private jobOf(archived: Archived): Job | undefined {
    const { share, typeOf } = this.deps;
    const { run, reprocess } = this.checkpoint;
    const own = share.deliveryOf(archived) as Delivery;
    const form = { run, reprocess, toTopic: share.toTopic, enveloped: share.takesEnvelopes(own) };
    const message = replayedMessage(archived, form);
    const delivery = { ...own, message };
    const refusal = share.refusal(delivery);
    if (refusal) this.refused.add(typeOf(message), refusal);
    else if (reprocess && !hasId(message)) this.withoutNewId++;
    return refusal ? undefined : { message, actions: [delivery], delivered: [] };
  }

  /** Throws unless each job is done, or refused for good. An attempt that gets further does not count as one. */
  private async deliver(jobs: readonly Job[], attempt = 1): Promise<void> {
    const { targets, fifo, typeOf } = this.deps;
    const { failed } = await (fifo ? executeInOrder : execute)(jobs, targets);
    this.replayed += jobs.length - failed.size;
    const again = jobs.filter((job) => {
      const failure = failed.get(job);
      if (failure?.send?.kind !== 'invalid') return failure;
      this.refused.add(typeOf(job.message), `refused: ${failure.description}`);
      return false;
    });
    if (again.length === 0) return;
    const { send, description } = failed.get(again[0] as Job) ?? {};
    if (attempt === SEND_ATTEMPTS || (send && isPermanent(send)))
      throw new Error(send?.thrown ? send.error.message : description);
    await sleep(backoffMillis(attempt, 100, 2_000));
    await this.deliver(again, again.length < jobs.length ? 1 : attempt + 1);
  }
}
