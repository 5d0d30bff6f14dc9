// Deploys the example, checks where messages land, changes a rule under traffic, and destroys the stack.

import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TRAFFIC } from '../../examples/orders/traffic';
import type { Aws } from '../../lib/operations/connection/aws';
import { throwIfStopped } from '../../lib/operations/probe/pacing';
import { TemporaryStack } from '../../lib/operations/probe/stack';
import { messageOf } from '../../lib/util/text';
import { MOVED, synthesize } from './app';
import { type Ledger, openLedger, type Sent } from './ledger';

export interface Dependencies {
  deploy(directory: string, stackName: string, region: string): Promise<unknown>;
  log(line: string): void;
  readonly signal: AbortSignal;
  readonly waits: Readonly<Record<'quietSeconds' | 'deliverySeconds' | 'changeSeconds' | 'publishMillis', number>>;
}

/** A message, and each set of queues that is right for it. */
type Expectation = readonly [sent: Sent, ...allowed: (readonly string[])[]];

const OLD = ['audit', 'fulfilment'];
const NEW = ['audit', 'review'];
const BOTH = ['audit', 'fulfilment', 'review'];
/** The change has settled once so many messages in a row follow the new rule alone. */
const STREAK = 20;
const MAX_SHOWN = 20;

const listed = (names: Iterable<string>): string => [...names].sort().join(', ') || 'no queue';
const isMet = ([{ reached }, ...allowed]: Expectation): boolean => allowed.map(listed).includes(listed(reached));

/** Gives what went wrong with messages. Throws where the test could not go on, or the stack could not be deleted. */
export async function runScenario(aws: Aws, env: { account: string; region: string }, deps: Dependencies) {
  const { log, signal } = deps;
  const name = `SnsRouterTest-${randomBytes(4).toString('hex')}`;
  const stack = new TemporaryStack(name, aws.cloudformation);
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-test-'));
  try {
    // Both now, as a synth would hold up the traffic.
    const first = synthesize(join(folder, 'first'), name, env, 'first');
    const changed = synthesize(join(folder, 'changed'), name, env, 'changed');
    await stack.claim();
    throwIfStopped(signal);
    log(`Deploying ${name} to account ${env.account} in ${env.region}.`);
    await deps.deploy(first, name, env.region);
    const ledger = await openLedger(aws, name);
    const problems = await checkRouting(ledger, deps);
    if (problems.length === 0)
      problems.push(...(await checkRuleChange(ledger, () => deps.deploy(changed, name, env.region), deps)));
    for (const problem of problems.slice(0, MAX_SHOWN)) log(`  ${problem}`);
    return problems;
  } catch (error) {
    // Said here, as a failure to delete would hide it.
    log(messageOf(error));
    throw new Error('The test did not finish.');
  } finally {
    rmSync(folder, { recursive: true, force: true });
    log(`Deleting ${name}.`);
    await stack.remove().catch((error) => {
      throw new Error(`Delete the stack ${name} yourself. ${messageOf(error)}`);
    });
  }
}

async function checkRouting(ledger: Ledger, deps: Dependencies): Promise<string[]> {
  const expectations: Expectation[] = [[await ledger.publish('orders', 'an order before the change', MOVED), OLD]];
  for (const { router, label, headers, expected } of TRAFFIC)
    expectations.push([await ledger.publish(router, label, headers), expected]);
  deps.log(`Checking where ${expectations.length} messages land.`);
  return verify(ledger, expectations, deps);
}

async function checkRuleChange(ledger: Ledger, deploy: () => Promise<unknown>, deps: Dependencies): Promise<string[]> {
  const { log, signal, waits } = deps;
  const expectations: Expectation[] = [];
  async function publish(): Promise<Sent> {
    throwIfStopped(signal);
    const moved = await ledger.publish('orders', 'an order that the change moves', MOVED);
    const unmoved = await ledger.publish('orders', 'an order that the change leaves', { ...MOVED, amount: 80 });
    expectations.push([moved, OLD, NEW, BOTH], [unmoved, OLD]);
    await sleep(waits.publishMillis);
    return moved;
  }

  log('Changing a rule under traffic.');
  let deploying = true;
  async function traffic(): Promise<void> {
    while (deploying) await publish();
  }
  // Both end before anything is deleted.
  const ended = await Promise.allSettled([traffic(), deploy().finally(() => (deploying = false))]);
  for (const result of ended) if (result.status === 'rejected') throw result.reason;

  const until = Date.now() + waits.changeSeconds * 1000;
  let settled = false;
  do {
    const streak: Sent[] = [];
    while (streak.length < STREAK) streak.push(await publish());
    await ledger.collect(waits.quietSeconds);
    settled = streak.every((sent) => isMet([sent, NEW]));
  } while (!settled && Date.now() < until);
  log(`Checking where ${expectations.length} messages landed.`);
  const problems = await verify(ledger, expectations, deps);
  return settled ? problems : [`The new rule was not in force after ${waits.changeSeconds} seconds.`, ...problems];
}

async function verify(ledger: Ledger, expectations: Expectation[], { signal, waits }: Dependencies): Promise<string[]> {
  const until = Date.now() + waits.deliverySeconds * 1000;
  do {
    throwIfStopped(signal);
    await ledger.collect(waits.quietSeconds);
  } while (!expectations.every(isMet) && Date.now() < until);
  // Once more, for a late copy in the wrong queue.
  await ledger.collect(waits.quietSeconds);
  return expectations
    .filter((expectation) => !isMet(expectation))
    .map(
      ([{ label, reached }, ...allowed]) =>
        `${label} reached ${listed(reached)}, not ${allowed.map(listed).join(' or ')}`,
    );
}
