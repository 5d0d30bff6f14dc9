// Runs jobs in the router Lambda. It loads the directory, and the SNS client, only once a job needs them.

import type { SQSClient } from '@aws-sdk/client-sqs';
import type { Directory } from '../formats/directory';
import { messageOf } from '../util/text';
import type { Action, Job } from './action';
import { execute, executeInOrder, Results } from './execute';
import type { CircuitBreaker } from './senders/circuit-breaker';
import type { Sender } from './senders/sender';
import { directoryTargets } from './targets';

/** Without a limit, one connection that hangs would use up the whole invocation. */
export const TIMEOUTS = { timeoutMillis: 8_000, connectMillis: 2_000 };
/** Of an invocation, for parking and holding once the sends have ended. */
const RESERVE_MILLIS = 10_000;

interface Dependencies {
  readonly sqs: SQSClient;
  readonly fifo: boolean;
  readonly topicArn: string;
  readonly unmatchedQueue: string;
  readonly directoryNames: readonly string[];
  /** As the check last saw it. */
  directoryDigest(): string | undefined;
  /** The least time between two reads of the directory. */
  readonly refreshMillis: number;
  warn(message: string): void;
}

export class Runner {
  private directory: { readonly entries: Directory; readonly digest?: string | undefined } = { entries: new Map() };
  private triedAt = -Infinity;

  constructor(private readonly deps: Dependencies) {}

  /** On a FIFO router, a group stops at its first failure. */
  async run(jobs: readonly Job[], breaker: CircuitBreaker, remainingMillis = Infinity): Promise<Results> {
    const active = jobs.filter(({ actions }) => actions.some(({ kind }) => kind !== 'hold'));
    if (active.length === 0) return new Results();
    breaker.deadline = Date.now() + remainingMillis - RESERVE_MILLIS;
    const { sqs, fifo, topicArn, unmatchedQueue } = this.deps;
    const directory = await this.directoryFor(active);
    const routing = { breaker, retriesWhole: fifo };
    const targets = directoryTargets(
      { sqs, topicArn, topicSender: loadTopicSender },
      unmatchedQueue,
      directory,
      routing,
    );
    return (fifo ? executeInOrder : execute)(active, targets);
  }

  /** Reads it if it lacks a destination, or if the check has seen it change. If that fails, so do only some sends. */
  private async directoryFor(jobs: readonly Job[]): Promise<Directory> {
    const { directoryNames, directoryDigest, refreshMillis, warn } = this.deps;
    const [{ entries }, digest] = [this.directory, directoryDigest()];
    const names = jobs.flatMap(({ actions }) => actions.flatMap(directoryNameOf));
    const outdated = names.some((name) => !entries.has(name) || digest !== this.directory.digest);
    if (!outdated || Date.now() - this.triedAt < refreshMillis) return entries;
    this.triedAt = Date.now();
    try {
      const { loadDirectory } = require('./load-directory') as typeof import('./load-directory');
      this.directory = { entries: await loadDirectory(directoryNames), digest };
    } catch (error) {
      warn(`The directory could not be read: ${messageOf(error)}`);
    }
    return this.directory.entries;
  }
}

function directoryNameOf(action: Action): string | [] {
  return action.kind === 'dead-letter' || (action.kind === 'deliver' && !action.queue) ? action.destination : [];
}

function loadTopicSender(topicArn: string): Sender {
  const { topicSender, sharedClient } = require('./senders/topic') as typeof import('./senders/topic');
  return topicSender((region) => sharedClient({ ...TIMEOUTS, region }), topicArn);
}
