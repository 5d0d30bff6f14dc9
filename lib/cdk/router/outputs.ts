import { CfnOutput, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { MANIFEST_OUTPUT, type Manifest } from '../../formats/directory';
import { type Field, typeName } from '../../routes/table';
import type { Target } from '../targets/target';
import { groupOf } from './groups';

export function manifestHeaders(fields: readonly Field[]): Manifest['headers'] {
  const declarations = fields.map((field) => {
    const [{ name, source }, type] = [field, typeName(field)];
    if (source.kind === 'attribute') return [name, type];
    return [name, { type, from: source.kind === 'body' ? `body.${source.path.join('.')}` : 'subject' }];
  });
  return Object.fromEntries(declarations);
}

export function addOutputs(scope: Construct, manifest: Manifest, destinations: ReadonlyMap<string, Target>): void {
  new CfnOutput(scope, 'TopicArn', { value: manifest.topicArn });
  new CfnOutput(scope, 'UnmatchedQueueUrl', { value: manifest.unmatched });
  for (const [name, destination] of destinations) {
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
