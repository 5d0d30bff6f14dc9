import { randomBytes } from 'node:crypto';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';
import type { Findings } from './checks';
import { probeDeadLetters } from './dead-letters';
import { probeFilters } from './filters';
import type { Pacing } from './pacing';
import { type ProbeCases, type ProbeResult, probePolicies } from './policies';
import { probeResubscription } from './resubscription';
import { TemporaryStack } from './stack';
import { probeQueueNames, probeTemplates } from './templates';
import { ProbeTopic } from './topic';

export interface ProbeReport extends Findings {
  readonly results: readonly ProbeResult[];
}

export class Probe {
  /** The name of all that it creates begins with this. */
  readonly name = `sns-router-probe-${randomBytes(6).toString('hex')}`;
  /** The table has a topic to itself, as it may need all of a topic's policies. */
  private readonly topics: readonly [table: ProbeTopic, checks: ProbeTopic];
  /** A stack whose creation fails takes no update, so the question that may fail one has its own. */
  private readonly stacks: readonly [subscriptions: TemporaryStack, queue: TemporaryStack];

  constructor(aws: Aws) {
    const topic = (name: string): ProbeTopic => new ProbeTopic(name, aws.sns(), aws.sqs);
    this.topics = [topic(this.name), topic(`${this.name}-checks`)];
    const stack = (name: string): TemporaryStack => new TemporaryStack(name, aws.cloudformation);
    this.stacks = [stack(this.name), stack(`${this.name}-fifo`)];
  }

  /** The caller calls `remove` afterwards, whatever happens. */
  async run(cases: ProbeCases, { signal, waitSeconds }: Pacing): Promise<ProbeReport> {
    for (const topic of this.topics) await topic.create();
    const [table, own] = this.topics;
    const failed = new AbortController();
    const pacing = { signal: AbortSignal.any([signal, failed.signal]), waitSeconds };
    const parts = [
      probePolicies(table, cases, pacing),
      probeFilters(own, pacing),
      probeDeadLetters(own, pacing),
      probeResubscription(own, pacing),
      probeQueueNames(this.stacks[1], pacing),
      probeTemplates(this.stacks[0], own, pacing),
    ] as const;
    try {
      const [{ results, readBack }, ...findings] = await Promise.all(parts);
      return {
        results,
        checks: [readBack, ...findings.flatMap(({ checks }) => checks)],
        answers: findings.flatMap(({ answers }) => answers),
      };
    } finally {
      // Nothing may be created after `remove` has begun.
      failed.abort();
      await Promise.allSettled(parts);
    }
  }

  /** Returns the first error's message, if anything could not be deleted. */
  async remove(): Promise<string | undefined> {
    const ofStacks = await Promise.all(this.stacks.map((stack) => stack.remove().then(() => undefined, messageOf)));
    const ofTopics = await Promise.all(this.topics.map((topic) => topic.remove()));
    return [...ofStacks, ...ofTopics].find(Boolean);
  }
}
