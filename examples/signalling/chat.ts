import type { Runtime } from '../../lib/local/runtime';
import { runLocally } from '../local';
import { AUDIENCE, serveSite } from './site';
import { SignallingStack } from './stack';

export interface Chat {
  readonly origin: string;
  readonly runtime: Runtime;
  close(): Promise<void>;
}

/** Runs the example stack on this machine, and the site whose tokens it trusts. */
export async function startChat(port = 0): Promise<Chat> {
  let url = '';
  const site = await serveSite(port, () => url);
  try {
    const parameters = { Issuer: site.origin, Audience: AUDIENCE };
    const { runtime, stack, resolve } = await runLocally((app) => new SignallingStack(app, 'Chat'), parameters);
    url = resolve(stack.signalling.url);
    return { origin: site.origin, runtime, close: () => runtime.close().finally(site.close) };
  } catch (error) {
    site.close();
    throw error;
  }
}
