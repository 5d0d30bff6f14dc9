// What `dev` prints when it has deployed.

import type { Runtime } from '../../local/runtime';
import { print, printError, printJson } from '../terminal/output';
import type { Deployment } from './routers';

export function printSummary(
  runtime: Runtime,
  deployment: Deployment & { readonly consoleUrl: string | undefined },
  json = false,
  event?: 'updated',
): void {
  const env = environmentOf(runtime, deployment);
  const lines = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const { skipped } = runtime.stacks;
  const { consoleUrl } = deployment;
  if (json) {
    const routers = deployment.routers.map(({ manifest: { routerName, topicArn, unmatched }, queues }) => ({
      routerName,
      topicArn,
      queues,
      unmatched,
    }));
    const { topicArn, queues, unmatched } = (routers.length === 1 && routers[0]) || {};
    printJson({
      event,
      endpoint: runtime.endpoint,
      console: consoleUrl,
      topicArn,
      queues,
      unmatched,
      routers,
      env,
      skipped,
    });
  } else if (event) print('The change is applied. The queues keep their messages.', '', ...lines, '');
  else
    print(
      'A local AWS emulator, for trying and testing. A .env file can hold these lines:',
      '',
      ...lines,
      '',
      ...(consoleUrl ? [`Its console: ${consoleUrl}`] : []),
      'Ctrl-C stops it.',
    );
  if (!json && skipped.length > 0)
    print(
      'These cannot run here, and are skipped:',
      ...skipped.map(({ name, type, reason }) => `  ${name} (${type}): ${reason}`),
    );
  for (const warning of deployment.warnings) printError(`warning: ${warning}`);
}

function environmentOf({ clientConfig }: Runtime, { routers, idempotencyTable }: Deployment): Record<string, string> {
  const env: Record<string, string> = {
    AWS_ENDPOINT_URL: clientConfig.endpoint,
    AWS_REGION: clientConfig.region,
    AWS_ACCESS_KEY_ID: clientConfig.credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: clientConfig.credentials.secretAccessKey,
  };
  const add = (words: string, value: string): void => {
    const name = words.toUpperCase().replace(/\W+/g, '_');
    // Destinations such as `a-b` and `a_b` come to one name.
    let unique = name;
    for (let count = 2; unique in env; count++) unique = `${name}_${count}`;
    env[unique] = value;
  };
  for (const { manifest, queues } of routers) {
    const router = routers.length > 1 ? `_${manifest.routerName}` : '';
    add(`TOPIC_ARN${router}`, manifest.topicArn);
    for (const [name, url] of Object.entries(queues)) add(`QUEUE_URL${router}_${name}`, url);
    add(`UNMATCHED_QUEUE_URL${router}`, manifest.unmatched);
  }
  if (idempotencyTable) add('IDEMPOTENCY_TABLE', idempotencyTable);
  return env;
}
