// The stack's outputs. One is the manifest, by which the commands find the router's parts.

import { CfnOutput, type Duration, Stack } from 'aws-cdk-lib';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { MANIFEST_OUTPUT, MANIFEST_VERSION, type Manifest } from '../../formats/directory';
import { tableDigest } from '../../formats/table-digest';
import { tableOf } from '../../routes/define';
import { type Field, typeName } from '../../routes/table';
import { groupOf } from '../targets/groups';
import type { RouterParts } from './parts';
import type { ContentRouterProps } from './props';

type Props = ContentRouterProps & { readonly settleTime: Duration };

export function addOutputs(scope: Construct, parts: RouterParts, props: Props): void {
  const manifest = manifestOf(parts, props);
  new CfnOutput(scope, 'TopicArn', { value: manifest.topicArn });
  new CfnOutput(scope, 'UnmatchedQueueUrl', { value: manifest.unmatched });
  for (const [name, destination] of parts.destinations) {
    // A stack has 200 outputs, so a group's stack lists its own queues.
    if (groupOf(destination) || !destination.queue) continue;
    const { queueUrl } = destination.queue;
    new CfnOutput(scope, `QueueUrl-${name}`, { value: queueUrl, description: `The queue of destination ${name}` });
  }
  new CfnOutput(scope, MANIFEST_OUTPUT, {
    value: Stack.of(scope).toJsonString(manifest),
    description: 'Read by the sns-router command',
  });
}

function manifestOf(parts: RouterParts, props: Props): Manifest {
  const { topic, fallback, archive, claimsPath, safetyNet } = parts;
  const { routes, trustLabelledAttributes, discoverSubscriptions } = props;
  const table = tableOf(routes);
  return {
    v: MANIFEST_VERSION,
    routerName: parts.routerName,
    topicArn: topic.topicArn,
    fifo: topic.fifo,
    typeHeader: table.typeHeader,
    headers: manifestHeaders(table.headers),
    table: tableDigest(routes),
    unmatched: parts.unmatchedQueue.queueUrl,
    fallback: fallback.queue.queueUrl,
    fallbackDlq: (fallback.deadLetterQueues[1] as IQueue).queueUrl,
    fallbackSubscriptionDlq: fallback.deadLetterQueues[0].queueUrl,
    hold: parts.holdQueue.queueUrl,
    stateTable: parts.stateTable.tableName,
    directory: parts.directory,
    ...(claimsPath && { claims: claimsPath }),
    ...(archive && { archive: archive.location }),
    plan: parts.plan,
    function: parts.lambda.functionName,
    ...(props.bodyFilters === false && { bodyFilters: false }),
    ...(!safetyNet && { safetyNet }),
    ...(trustLabelledAttributes && { trustLabelledAttributes }),
    ...(discoverSubscriptions && { discoverSubscriptions }),
    settleMillis: props.settleTime.toMilliseconds(),
  };
}

function manifestHeaders(fields: readonly Field[]): Manifest['headers'] {
  const declarations = fields.map((field) => {
    const [{ name, source }, type] = [field, typeName(field)];
    if (source.kind === 'attribute') return [name, type];
    return [name, { type, from: source.kind === 'body' ? `body.${source.path.join('.')}` : 'subject' }];
  });
  return Object.fromEntries(declarations);
}
