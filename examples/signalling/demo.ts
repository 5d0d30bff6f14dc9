// `npm run demo:signalling`: serves the chat page until it is interrupted. `-- --port 8080` picks the port.

import { parseArgs } from 'node:util';
import { print } from '../../lib/cli/terminal/output';
import { messageOf } from '../../lib/util/text';
import { startChat } from './chat';

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { port: { type: 'string', default: '0' } } });
  const { origin, runtime, close } = await startChat(Number(values.port));
  runtime.on('event', (event) => {
    if (event.type === 'connected' || event.type === 'disconnected') print(`${event.principalId} ${event.type}`);
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, close);
  print(`Open ${origin} in two tabs. The server is a local stand-in for AWS. Ctrl+C ends it.`);
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
