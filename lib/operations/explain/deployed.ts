// What a stack adds to a table: its destinations' props, its claims and the topic's other subscriptions.

import type { CompileOptions } from '../../compiler/compile';
import type { Manifest } from '../../formats/directory';
import { Subscribers } from '../../router/subscribers';
import type { RouteTable } from '../../routes/types';
import type { Aws } from '../connection/aws';
import { discovered } from '../deployed/discovery';
import { type RunningRouter, readRunningRouter } from '../deployed/router';
import { Receivers } from '../traffic/receivers';
import { compiledRouter, type ExplainedRouter } from './router';

/** `given` takes the deployed table's place, and is compiled as that is, but for what `overrides` sets. */
export async function deployedRouter(
  aws: Aws,
  manifest: Manifest,
  given?: RouteTable,
  overrides?: CompileOptions,
): Promise<ExplainedRouter> {
  const running = await readRunningRouter(aws, manifest, given);
  const subscribers = discovered(running, true);
  const unsubscribable = new Set([...running.directory].flatMap(([name, { kind }]) => (kind === 'topic' ? name : [])));
  return {
    ...compiledRouter(running.routes, { ...manifest, ...overrides, unsubscribable }, running.destinations),
    registrations: { claims: running.claims, subscribers: subscribers?.registry },
    takers: subscribers?.takers,
    audience: audienceIn(running),
  };
}

function audienceIn({ manifest, directory, timeline, read }: RunningRouter): ExplainedRouter['audience'] {
  if (!manifest.discoverSubscriptions || !timeline) return undefined;
  const subscribers = new Subscribers(timeline.body, Infinity);
  const receivers = new Receivers(manifest.topicArn, directory, { timeline });
  return ({ envelope }) => {
    const keys = subscribers.audienceOf(envelope, read(envelope)).receivers.flatMap((each) => receivers.keysOf(each));
    const names = receivers.names(keys);
    return keys.map((key) => names.get(key) as string).sort();
  };
}
