// Send first, then delete: a run that is killed between the two repeats a message instead of losing it.

import type { SQSClient } from '@aws-sdk/client-sqs';
import { sendAll } from '../../router/send';
import { isFatal } from '../failures';
import { Groups } from '../groups';
import { RateLimiter } from '../rate-limiter';
import { type QueueSnapshot, type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from '../scan';
import type { Source, Verdict } from './sources';

export interface RedriveOptions {
  readonly type?: readonly string[];
  readonly dryRun?: boolean;
  readonly rate?: number;
}

type Move = Extract<Verdict, { outcome: string }> & { readonly received: ScannedMessage };

export class Redriver {
  readonly counts = { redriven: 0, dropped: 0, parked: 0, alreadyDelivered: 0, skipped: 0, unreached: 0, undeleted: 0 };
  readonly to = new Map<string, number>();
  readonly staying = new Groups();
  /** By queue URL, why nothing more is sent there. Messages for it are held back from their other queues too. */
  readonly blocked = new Map<string, string>();
  private readonly pace: RateLimiter;

  constructor(
    private readonly sqs: SQSClient,
    private readonly options: RedriveOptions,
  ) {
    this.pace = new RateLimiter(options.rate);
  }

  /** Once messages are moving, it gives the error that ended it early, if one did. The counts hold either way. */
  async run(sources: readonly Source[], options: ScanOptions): Promise<unknown> {
    const failed = new AbortController();
    const stop = AbortSignal.any([options.signal, failed.signal]);
    const browsing = Boolean(this.options.dryRun || this.options.type);
    // All before any message moves: one that this run parks must not pass for one that was there.
    const surveys = await Promise.all(sources.map(({ queueUrl }) => snapshotQueue(this.sqs, queueUrl, browsing)));
    const scan = async (source: Source, survey: QueueSnapshot): Promise<void> => {
      const visit = (batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> => this.visit(source, batch);
      const result = await scanQueue(this.sqs, { ...options, ...survey, signal: stop, limiter: this.pace, visit });
      this.counts.unreached += result.unreached;
      this.counts.undeleted += result.undeleted;
    };
    await Promise.all(
      sources.map((source, at) => scan(source, surveys[at] as QueueSnapshot).catch((error) => failed.abort(error))),
    );
    return failed.signal.reason;
  }

  private async visit(source: Source, batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> {
    const { type: types, dryRun } = this.options;
    const moves: Move[] = [];
    for (const received of batch) {
      const verdict = await source.judge(received);
      if (types && !types.includes(verdict.type ?? '(none)')) this.counts.skipped++;
      else if ('stays' in verdict) this.staying.add(verdict.type, verdict.stays);
      else {
        const obstacle = verdict.targets.map(({ queueUrl }) => this.blocked.get(queueUrl)).find(Boolean);
        if (obstacle) this.staying.add(verdict.type, `failed: ${obstacle}`);
        else moves.push({ ...verdict, received });
      }
    }
    const moved = dryRun ? moves : await this.send(moves);
    for (const { outcome, targets } of moved) {
      this.counts[outcome]++;
      for (const { name } of targets) if (name !== undefined) this.to.set(name, (this.to.get(name) ?? 0) + 1);
    }
    return dryRun ? [] : moved.map(({ received }) => received);
  }

  /** Gives the moves whose every send succeeded. */
  private async send(moves: readonly Move[]): Promise<Move[]> {
    this.pace.consume(moves.filter(({ targets }) => targets.length > 0).length);
    const failed = new Set<Move>();
    // The note on a parked message says who has it, so it is written last.
    for (const parking of [false, true]) {
      const sends = moves.flatMap((move) =>
        move.targets.flatMap((target) =>
          (target.name === undefined) === parking && !failed.has(move) ? { ...target, move } : [],
        ),
      );
      for (const [{ move, queueUrl }, { code, detail, refused }] of await sendAll(this.sqs, sends)) {
        if (isFatal(code)) this.blocked.set(queueUrl, detail);
        if (!failed.has(move)) this.staying.add(move.type, `${refused ? 'refused' : 'failed'}: ${detail || code}`);
        failed.add(move);
      }
    }
    return moves.filter((move) => !failed.has(move));
  }
}
