// The drift check. It runs once a minute, and is the only reader of SNS and the only writer of the timeline.

import { SNSClient } from '@aws-sdk/client-sns';
import { SSMClient } from '@aws-sdk/client-ssm';
import { queueKey, queueUrlPrefix, regionOf } from '../../aws/addresses';
import { createClient } from '../../aws/clients';
import { isDenial } from '../../aws/errors';
import { readDirectory, readPlans, readVersionedDirectory } from '../../aws/parameters';
import type { RouterState } from '../../aws/state-table';
import type { Directory } from '../../formats/directory';
import type { PlanVersion } from '../../formats/plan-parameter';
import type { CheckReply } from '../../formats/settings';
import type { Instance } from '../../router/instance';
import { digest } from '../../util/digest';
import { messageOf } from '../../util/text';
import { readOthers } from '../discovery/read-others';
import { advance, plansNeededFrom, type Recorded, type Step } from './advance';
import { subscriptionChanges } from './changes';
import { checkClaims } from './claims';
import { compareSubscriptions, overdue } from './compare';
import { watchFallback } from './fallback';
import { readOwn } from './read-own';
import { checkRetired } from './retired';

const CLIENT = { timeoutMillis: 4_000, maxAttempts: 5 };
/** Each fold writes its hours whole, so it runs less often than the check. */
const FOLD = { everyMillis: 5 * 60_000, readingMillis: 10_000 };

export class Check {
  private readonly ssm = createClient(SSMClient, CLIENT);
  private readonly clients = new Map<string | undefined, SNSClient>();

  constructor(private readonly instance: Instance) {}

  /** It never rejects: Lambda would run it again, and the next check is as good. */
  async run(): Promise<CheckReply> {
    const { instance } = this;
    try {
      const [state, versioned] = await Promise.all([
        instance.stateTable.read(['timeline', 'claims', 'inventory']),
        readVersionedDirectory(this.ssm, instance.directoryNames()),
      ]);
      const directory = versioned.entries;
      const others = Promise.all([
        instance.variable('claimsPath') && checkClaims(instance, this.ssm, state.claims, directory),
        checkRetired(instance, this.ssm, state, versioned),
        this.foldCounts(state.timeline?.mark.checkedAt ?? 0),
      ]);
      return await this.checkSubscriptions(state.timeline, directory).finally(() => others);
    } catch (error) {
      this.failed(error);
      return {};
    }
  }

  /** The timeline as it would be if the plans stood in for a reading now. It is not stored. */
  async standIn(before: Recorded | undefined): Promise<Recorded> {
    const directory = await readDirectory(this.ssm, this.instance.directoryNames());
    return advance(before, await this.stepFrom(before, directory, Date.now()));
  }

  /** It never rejects. `traffic` reads the journal too, so a fold that is missed changes no count. */
  private async foldCounts(checkedAt: number): Promise<void> {
    const { counter, trafficTable, report } = this.instance;
    await counter.save(false);
    if (Math.floor(Date.now() / FOLD.everyMillis) === Math.floor(checkedAt / FOLD.everyMillis)) return;
    await trafficTable
      .fold(Date.now() + FOLD.readingMillis)
      .catch((error) => report.warn(`The counts could not be summed by hour: ${messageOf(error)}`));
  }

  private async checkSubscriptions(before: RouterState['timeline'], directory: Directory): Promise<CheckReply> {
    const { instance } = this;
    const { settings, report } = instance;
    const [topicArn, fallback] = [instance.variable('topicArn'), instance.variable('fallbackQueue')];
    const [startedAt, rate] = [Date.now(), instance.pacing('snsReadsPerSecond')];
    const own = await readOwn((arn) => this.snsFor(arn), { topicArn, fallback, directory }, rate).catch((error) => {
      if (!isDenial(error)) throw error;
      return void this.failed(error);
    });
    if (own?.denials[0]) this.failed(own.denials[0]);
    // Synth refuses this where it knows both accounts.
    if (settings.discoverSubscriptions && !queueKey(fallback).startsWith(`${topicArn.split(':')[4]}/`))
      this.failed("Discovery cannot read the filters on another account's topic. Put the router in that account.");
    const clients = { sns: this.snsFor(topicArn), sqs: instance.sqs };
    const others =
      own && settings.discoverSubscriptions
        ? await readOthers(clients, { before, own, fallback, directory, startedAt, rate })
        : undefined;
    // After SNS: a deploy writes its plan before it changes a subscription, so the plans then explain all that we saw.
    const step = { ...(await this.stepFrom(before, directory, startedAt)), own, others };
    const { body: read, mark } = advance(before, step);
    const body = { ...read, changes: subscriptionChanges(before?.body, read, startedAt) };
    if (!own) return instance.stateTable.write('timeline', before, { body, mark }).then(() => ({}));

    const latest = step.plans.at(-1) as PlanVersion;
    const found = compareSubscriptions(step.plans, step.destinations, directory, own);
    const applied = startedAt >= latest.since && found.every(({ kind }) => kind === 'drift');
    // The first check can follow the deploy so closely that the listing has yet to show a subscription.
    const early = !before && step.listingLagMillis > 0;
    const differences = early ? [] : overdue(found, latest, settings.settleMillis);
    if (differences.length > 0) report.count({ Drifted: differences.length }, { differences });

    const watched = await watchFallback(this.snsFor(topicArn), instance, {
      before: body,
      own,
      differences,
      startedAt,
      changedAfter: before?.mark.listedUntil || latest.since,
    });
    const appliedAt = applied ? latest.since : body.appliedAt;
    const after = { body: { ...body, appliedAt, differences, ...watched }, mark };
    return (await instance.stateTable.write('timeline', before, after)) ? { timeline: digest(after.body) } : {};
  }

  private async stepFrom(before: Recorded | undefined, directory: Directory, startedAt: number): Promise<Step> {
    const { instance } = this;
    const { settleMillis, discoverSubscriptions: discovers } = instance.settings;
    const endedAt = Date.now();
    const from = plansNeededFrom(before?.body, settleMillis);
    const plans = await readPlans(this.ssm, instance.variable('planParameter'), from);
    const times = { startedAt, endedAt, settleMillis, listingLagMillis: instance.pacing('listingLagMillis') };
    const home = queueUrlPrefix(instance.variable('fallbackQueue'));
    return { ...times, home, destinations: instance.router.destinations, directory, plans, discovers };
  }

  private snsFor(topicArn: string): SNSClient {
    const region = regionOf(topicArn);
    const client = this.clients.get(region) ?? createClient(SNSClient, { ...CLIENT, region });
    this.clients.set(region, client);
    return client;
  }

  private failed(error: unknown): void {
    this.instance.report.error({ DriftCheckFailed: 1 }, `The drift check failed: ${messageOf(error)}`);
  }
}
