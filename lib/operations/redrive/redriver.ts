// Send first, then delete: a run that is killed between the two repeats a message instead of losing it.

import type { SQSClient } from '@aws-sdk/client-sqs';
import { type Job, parkReason } from '../../router/action';
import { execute, executeInOrder, Results, reachedBy, type Targets } from '../../router/execute';
import { holding } from '../../router/hold';
import { isFatal } from '../failures';
import { Groups } from '../groups';
import { RateLimiter } from '../rate-limiter';
import { type QueueSnapshot, type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from '../scan';
import { TypeFilter } from '../type-filter';
import type { RedriveDecision, Source } from './sources';

export interface RedriveOptions {
  readonly type?: readonly string[];
  readonly dryRun?: boolean;
  readonly rate?: number;
}

type Move = Extract<RedriveDecision, { outcome: string }> & { readonly received: ScannedMessage };

export class Redriver {
  readonly counts = { redriven: 0, dropped: 0, parked: 0, alreadyDelivered: 0, skipped: 0, unreached: 0, undeleted: 0 };
  readonly to = new Map<string, number>();
  readonly staying = new Groups();
  /** By queue URL or topic ARN, why nothing more is sent there. Messages for it are held back from their other queues too. */
  readonly blocked = new Map<string, string>();
  readonly types: TypeFilter;
  private readonly limiter: RateLimiter;

  constructor(
    private readonly sqs: SQSClient,
    private readonly options: RedriveOptions,
  ) {
    this.limiter = new RateLimiter(options.rate);
    this.types = new TypeFilter(options.type);
  }

  /** Once messages are moving, it gives the error that ended it early, if one did. The counts hold either way. */
  async run(sources: readonly Source[], options: ScanOptions): Promise<unknown> {
    const failed = new AbortController();
    const stop = AbortSignal.any([options.signal, failed.signal]);
    const browsing = Boolean(this.options.dryRun || this.options.type);
    // All before any message moves: one that this run parks must not pass for one that was there.
    const snapshots = await Promise.all(
      sources.map(({ queueUrl, retired }) => snapshotQueue(this.sqs, queueUrl, browsing && !retired)),
    );
    const scan = async (source: Source, snapshot: QueueSnapshot): Promise<void> => {
      const visit = (batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> => this.visit(source, batch);
      const result = await scanQueue(this.sqs, { ...options, ...snapshot, signal: stop, limiter: this.limiter, visit });
      this.counts.unreached += result.unreached;
      this.counts.undeleted += result.undeleted;
    };
    await Promise.all(
      sources.map((source, at) => scan(source, snapshots[at] as QueueSnapshot).catch((error) => failed.abort(error))),
    );
    return failed.signal.reason;
  }

  private async visit(source: Source, batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> {
    const { dryRun } = this.options;
    const moves: Move[] = [];
    for (const received of batch) {
      const decision = source.decide(received);
      if (!this.types.accepts(decision.type)) this.counts.skipped++;
      else if ('stays' in decision) this.staying.add(decision.type, decision.stays);
      else {
        const blockage = this.blockage(decision.job, source.targets);
        if (blockage) this.staying.add(decision.type, `failed: ${blockage}`);
        else moves.push({ ...decision, received });
      }
    }
    const results = new Results();
    const moved = dryRun ? moves : await this.send(await this.hold(moves, source), source, results);
    for (const { outcome, job } of moved) {
      this.counts[outcome]++;
      for (const name of reachedBy(job, results)) this.to.set(name, (this.to.get(name) ?? 0) + 1);
    }
    return dryRun ? [] : moved.map(({ received }) => received);
  }

  /** Gives the moves that may go on. The others stay unsent, so that each run does not send them again. */
  private async hold(moves: readonly Move[], { hold }: Source): Promise<readonly Move[]> {
    if (!hold) return moves;
    const failures = await hold(moves.flatMap(({ job, owed }) => (owed ? holding(job.message, owed) : [])));
    return moves.filter(({ job, type }) => {
      const cause = failures.get(job.message);
      if (cause) this.staying.add(type, `failed: ${cause}`);
      return !cause;
    });
  }

  private blockage(job: Job, { destinations, registered, unmatched }: Targets): string | undefined {
    const senders = job.actions.flatMap((action) =>
      action.kind === 'deliver' && !action.standbys?.length
        ? (action.queue ? registered(action.queue) : destinations.get(action.destination))?.sender
        : [],
    );
    if (parkReason(job)) senders.push(unmatched);
    return senders.map((sender) => sender && this.blocked.get(sender.address)).find(Boolean);
  }

  /** Gives the moves whose every send succeeded. */
  private async send(moves: readonly Move[], { queueUrl, targets }: Source, results: Results): Promise<Move[]> {
    const jobs = moves.map(({ job }) => job);
    this.limiter.consume(jobs.filter(({ actions }) => actions.some(({ kind }) => kind !== 'drop')).length);
    const { failed } = await (queueUrl.endsWith('.fifo') ? executeInOrder : execute)(jobs, targets, results);
    for (const { job, type } of moves) {
      const { send, description } = failed.get(job) ?? {};
      const detail = send ? send.error.message || send.error.name : description;
      if (send && isFatal(send.error.name)) this.blocked.set(send.address, send.error.message);
      if (detail) this.staying.add(type, `${send?.kind === 'invalid' ? 'refused' : 'failed'}: ${detail}`);
    }
    return moves.filter(({ job }) => !failed.has(job));
  }
}
