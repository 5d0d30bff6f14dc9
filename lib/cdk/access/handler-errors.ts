// Lets a destination's consumers record their handlers' errors in the state table, and touch nothing else there.

import { Stack } from 'aws-cdk-lib';
import { type IPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { CfnQueue, type IQueue, QueueBase } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { ERRORS_TAG, errorsPartition, errorsTag } from '../../formats/handler-error';
import { isSameEnvironment } from '../resources/environment';
import { ITEMS_PER_STATEMENT } from './policy-size';

/** A consumer finds the table by this tag. An imported queue cannot be given one. */
export function tagForErrors(router: Construct, queues: ReadonlyMap<string, IQueue>, tableName: string): void {
  const tagged = new Map<string, IQueue>();
  for (const [destination, queue] of queues) {
    const resource = queue.node.defaultChild;
    if (!(resource instanceof CfnQueue) || !isSameEnvironment(router, queue)) continue;
    resource.tags.setTag(ERRORS_TAG, errorsTag({ tableName, destination }));
    tagged.set(destination, queue);
  }
  extendConsumeGrants(tagged, tableName);
}

/** It goes by the queue's own grant, as that is all that a stock event source calls. */
export function extendConsumeGrants(queues: ReadonlyMap<string, IQueue>, tableName: string): void {
  const writers = new Map<IPrincipal, { readonly statement: PolicyStatement; readonly keys: Set<string> }>();

  function allowWriting(principal: IPrincipal, destination: string, queue: IQueue): void {
    let writer = writers.get(principal);
    if (!writer || writer.keys.size === ITEMS_PER_STATEMENT) {
      const table = Stack.of(queue).formatArn({
        service: 'dynamodb',
        resource: 'table',
        resourceName: tableName,
        ...queue.env,
      });
      writer = {
        statement: new PolicyStatement({ actions: ['dynamodb:PutItem'], resources: [table] }),
        keys: new Set(),
      };
      writers.set(principal, writer);
    }
    const { statement, keys } = writer;
    const isNew = keys.size === 0;
    keys.add(errorsPartition(destination));
    statement.addCondition('ForAllValues:StringEquals', { 'dynamodb:LeadingKeys': [...keys] });
    if (isNew) principal.addToPrincipalPolicy(statement);
  }

  for (const [destination, queue] of queues) {
    if (!(queue instanceof QueueBase)) continue;
    // An older CDK has no `grants`. In a newer one, `grantConsumeMessages` calls that.
    const [owner, method] = queue.grants ? [queue.grants, 'consumeMessages'] : [queue, 'grantConsumeMessages'];
    const consumeMessages: IQueue['grantConsumeMessages'] = Reflect.get(owner, method).bind(owner);
    const extended: typeof consumeMessages = (grantee) => {
      const grant = consumeMessages(grantee);
      // A statement of its own would repeat the queue's ARN, and fewer queues would fit a role.
      for (const statement of grant.principalStatements) statement.addActions('sqs:ListQueueTags');
      allowWriting(grantee.grantPrincipal, destination, queue);
      return grant;
    };
    Reflect.set(owner, method, extended);
  }
}
