// Send first, then note who has the message, then delete: a run that is killed between two of them repeats a message
// instead of losing it.

import type { SQSClient } from '@aws-sdk/client-sqs';
import type { SnsMessage } from '../../aws/message';
import { execute, executeInOrder, type JobFailure, keep, Results } from '../../router/execute';
import { hold } from '../../router/hold';
import type { Findings } from '../../router/parked';
import type { Sender } from '../../router/senders/sender';
import { isFatal } from '../connection/failures';
import { type QueueSnapshot, type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from '../queues/scan';
import { parkedAt } from '../queues/stored';
import { RateLimiter } from '../rate-limiter';
import type { Selection } from '../selection/selection';
import { notedForms, servedBy, supersedes } from './served';
import type { Move, RedriveDecision, Source } from './sources';
import { Tally } from './tally';

export interface RedriverOptions extends ScanOptions {
  readonly dryRun?: boolean | undefined;
  readonly rate?: number | undefined;
  readonly selection: Selection;
  typeOf(message: SnsMessage): string | undefined;
  onBatch(): void;
}

type Chosen = RedriveDecision & { readonly received: ScannedMessage; readonly type: string | undefined };
type Moving = Chosen & Move;
type Left = Pick<Findings, 'delivered' | 'again'> | 'done';

const NO_NOTE = "unknown: it had no note, so the reason is only in the router Lambda's log";

export class Redriver {
  readonly tally = new Tally();
  /** By address, why nothing more is sent there. */
  readonly blocked = new Map<string, string>();
  private readonly limiter: RateLimiter;
  private readonly startedAt = new Date().toISOString();
  /** By the id of a message's first copy: the batch that met it first, and the copy that is left since. */
  private readonly turns = new Map<string, Promise<unknown>>();
  private readonly left = new Map<string, Left>();

  constructor(
    private readonly sqs: SQSClient,
    private readonly options: RedriverOptions,
  ) {
    this.limiter = new RateLimiter(options.rate);
  }

  /** Once messages are moving, it gives the error that ended it early, if one did. The counts hold either way. */
  async run(sources: readonly Source[]): Promise<unknown> {
    const { options, limiter } = this;
    const { counts } = this.tally;
    const failed = new AbortController();
    const signal = AbortSignal.any([options.signal, failed.signal]);
    const browsing = Boolean(options.dryRun || options.selection.narrows || sources.some(({ keepsAll }) => keepsAll));
    // All before any message moves: one that this run parks must not pass for one that was there.
    const snapshots = await Promise.all(
      sources.map(({ queueUrl, retired }) => snapshotQueue(this.sqs, queueUrl, browsing && !retired)),
    );
    const scan = async (source: Source, snapshot: QueueSnapshot): Promise<void> => {
      const visit = (batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> => this.visit(source, batch);
      const result = await scanQueue(this.sqs, { ...options, ...snapshot, signal, limiter, visit });
      counts.unreached += result.unreached;
      counts.undeleted += result.undeleted;
    };
    await Promise.all(
      sources.map((source, at) => scan(source, snapshots[at] as QueueSnapshot).catch((error) => failed.abort(error))),
    );
    return failed.signal.reason;
  }

  /** A killed run can leave a message's old copy beside its new one. The second that is met waits for the first. */
  private async visit(source: Source, batch: readonly ScannedMessage[]): Promise<ScannedMessage[]> {
    const firsts: Chosen[] = [];
    const repeats: Chosen[] = [];
    // It starts after the loop below, which must know of it.
    const moving = Promise.resolve().then(() => this.move(source, firsts));
    const turn = moving.then(ignore, ignore);
    for (const chosen of batch.flatMap((received) => this.choose(source, received) ?? [])) {
      const met = this.turns.has(firstCopyOf(chosen));
      (met ? repeats : firsts).push(chosen);
      if (!met && chosen.stored) this.turns.set(firstCopyOf(chosen), turn);
    }
    const gone = await moving;
    for (const repeat of repeats) {
      await this.turns.get(firstCopyOf(repeat));
      const left = this.left.get(firstCopyOf(repeat));
      if (left === 'done' || (left && supersedes(left, repeat.stored ?? {}))) {
        this.tally.counts.duplicates++;
        gone.push(repeat);
      } else gone.push(...(await this.move(source, [repeat])));
    }
    this.options.onBatch();
    return this.options.dryRun ? [] : gone.map(({ received }) => received);
  }

  private choose(source: Source, received: ScannedMessage): Chosen | undefined {
    const { selection, typeOf } = this.options;
    const decision = source.decide(received);
    const type = typeOf(decision.message);
    if (selection.accepts(decision.message, type, decision.stored?.reason) && (!decision.unwanted || selection.byId))
      return { ...decision, received, type };
    this.tally.counts.skipped++;
    return undefined;
  }

  /** Gives those to delete. */
  private async move(source: Source, chosen: readonly Chosen[]): Promise<Chosen[]> {
    const { dryRun } = this.options;
    const moves: Moving[] = [];
    for (const each of chosen) {
      const { delivered, again } = each.stored ?? {};
      if (each.stored) this.left.set(firstCopyOf(each), { delivered, again });
      const stays = 'stays' in each ? each.stays : this.blockage(each, source);
      if (stays) this.tally.add(each, [], stays);
      else moves.push(each as Moving);
    }
    const sending = dryRun ? moves : await this.hold(moves, source);
    const results = dryRun ? new Results() : await this.send(sending, source);
    this.noteBlocked(results);

    const done: Moving[] = [];
    const noting = new Map<Moving, Findings>();
    for (const move of sending) {
      const failure = results.failed.get(move.job);
      const stays = failure ? reasonOf(failure) : move.obstacle;
      // Without a keeper, a job that failed is run again whole.
      const { destinations = [], labels = [] } = failure && !source.keeper ? {} : servedBy(move.job, results);
      this.tally.add(move, destinations, stays);
      if (!stays && !source.keepsAll) done.push(move);
      else if (labels.length > 0) noting.set(move, this.findings(move, labels, stays));
    }
    for (const move of done) if (move.stored) this.left.set(firstCopyOf(move), 'done');
    return [...done, ...(await this.storeAgain(noting, source))];
  }

  /** Why it is of no use to try: what would be sent could not be noted, or nothing could be sent. */
  private blockage({ job: { actions }, obstacle }: Move, { targets, keeper, keepsAll }: Source): string | undefined {
    const causeFor = (sender: Sender | undefined): string | undefined => sender && this.blocked.get(sender.address);
    const causes = actions.map((action) => {
      if (action.kind === 'park') return causeFor(targets.unmatched);
      if (action.kind !== 'deliver' || action.standbys?.length) return undefined;
      return causeFor(
        (action.queue ? targets.registered(action.queue) : targets.destinations.get(action.destination))?.sender,
      );
    });
    const unnoted = causeFor(keeper?.sender);
    const cause = causes.find(Boolean) ?? ((keepsAll || obstacle) && actions.length > 0 ? unnoted : undefined);
    return cause && (!keeper || unnoted || causes.every(Boolean)) ? `failed: ${cause}` : undefined;
  }

  /** Gives the moves that may go on. The others stay unsent, so that each run does not send them again. */
  private async hold(moves: readonly Moving[], { holdQueue }: Source): Promise<readonly Moving[]> {
    if (!holdQueue) return moves;
    const held = moves.flatMap(({ job, owed }) => (owed ? { message: job.message, owed } : []));
    const failures = await hold(holdQueue, held);
    return moves.filter((move) => {
      const cause = failures.get(move.job.message);
      if (cause) this.tally.add(move, [], `failed: ${cause}`);
      return !cause;
    });
  }

  private send(moves: readonly Moving[], { queueUrl, targets, keeper }: Source): Promise<Results> {
    const jobs = moves.map(({ job }) => job);
    this.limiter.consume(jobs.filter(({ actions }) => actions.some(({ kind }) => kind !== 'drop')).length);
    const run = queueUrl.endsWith('.fifo') ? executeInOrder : execute;
    return run(jobs, { ...targets, remembers: keeper !== undefined });
  }

  private noteBlocked({ failed }: Results): void {
    for (const { send } of failed.values())
      if (send && isFatal(send.error.name)) this.blocked.set(send.address, send.error.message);
  }

  /** It keeps the reason and the time of the first copy. */
  private findings(move: Moving, served: readonly string[], stays: string | undefined): Findings {
    const { reason, delivered = [], subscriptions, owed, again } = move.stored ?? {};
    const since = new Date(parkedAt(move.received, { again })).toISOString();
    return {
      reason: reason ?? (stays ? stays.replace(/^failed:/, 'undelivered:') : NO_NOTE),
      delivered: [...new Set([...delivered, ...served])],
      subscriptions,
      owed,
      again: { of: firstCopyOf(move), parkedAt: since, notedAt: this.startedAt },
    };
  }

  /** Gives those whose new copy is in the queue. */
  private async storeAgain(noting: ReadonlyMap<Moving, Findings>, { keeper }: Source): Promise<Moving[]> {
    if (!keeper) return [];
    const { sender } = keeper;
    const results = new Results();
    const copies = [...noting].map(([{ job, message }, findings]) => {
      const forms = notedForms(message, findings, keeper);
      return { job, actions: [], why: findings.reason, place: sender.address, sender, forms };
    });
    if (!this.options.dryRun) await keep(copies, results);
    this.noteBlocked(results);
    return [...noting].flatMap(([move, { delivered, again }]) => {
      const failure = results.failed.get(move.job);
      this.tally.counts[failure ? 'unnoted' : 'parkedAgain']++;
      if (!failure) this.left.set(firstCopyOf(move), { delivered, again });
      return failure ? [] : move;
    });
  }
}

function reasonOf({ send, description }: JobFailure): string {
  const detail = send ? send.error.message || send.error.name : description;
  return `${send?.kind === 'invalid' ? 'refused' : 'failed'}: ${detail}`;
}

function firstCopyOf({ stored, received }: Chosen): string {
  return stored?.again?.of ?? received.id;
}

function ignore(): void {}
