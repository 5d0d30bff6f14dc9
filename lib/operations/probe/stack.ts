// A temporary CloudFormation stack.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CloudFormationClient,
  CreateStackCommand,
  DeleteStackCommand,
  DescribeStackEventsCommand,
  DescribeStacksCommand,
  type Stack,
  UpdateStackCommand,
} from '@aws-sdk/client-cloudformation';
import { throwIfStopped } from './pacing';

export type DeployResult = { readonly outputs: ReadonlyMap<string, string> } | { readonly refusal: string };

const POLL_MILLIS = 2_000;
const MAX_CHANGE_MINUTES = 15;
const DENIED = /not authorized|AccessDenied|AuthorizationError/i;

export class TemporaryStack {
  private mayExist = false;

  constructor(
    private readonly name: string,
    private readonly client: CloudFormationClient,
  ) {}

  /** Creates or updates it. Throws where a call fails or a right is missing, as that says nothing of the template. */
  async deploy(template: object, signal: AbortSignal): Promise<DeployResult> {
    throwIfStopped(signal);
    const { name: StackName, client } = this;
    const input = { StackName, TemplateBody: JSON.stringify(template), ClientRequestToken: `t${randomUUID()}` };
    if (this.mayExist) await client.send(new UpdateStackCommand(input));
    else {
      await this.claim();
      await client.send(new CreateStackCommand(input));
    }
    const { StackStatus = 'gone', Outputs = [] } = (await this.settled(signal)) ?? {};
    if (/^(CREATE|UPDATE)_COMPLETE$/.test(StackStatus))
      return { outputs: new Map(Outputs.map(({ OutputKey = '', OutputValue = '' }) => [OutputKey, OutputValue])) };

    // Newest first, so the last failure of this request is its cause.
    const { StackEvents = [] } = await client.send(new DescribeStackEventsCommand({ StackName }));
    const cause = StackEvents.findLast(
      ({ ResourceStatus, ClientRequestToken = input.ClientRequestToken }) =>
        ResourceStatus?.endsWith('_FAILED') && ClientRequestToken === input.ClientRequestToken,
    );
    const refusal = cause?.ResourceStatusReason ?? `The stack is ${StackStatus}.`;
    if (DENIED.test(refusal)) throw new Error(refusal);
    return { refusal };
  }

  /** Call it before the stack is created. It throws unless the caller will be able to remove the stack. */
  async claim(): Promise<void> {
    if (await this.settled()) throw new Error(`The stack ${this.name} already exists.`);
    // Deleting a stack that does not exist succeeds, and needs the same right.
    await this.client.send(new DeleteStackCommand({ StackName: this.name }));
    this.mayExist = true;
  }

  /** Waits for a change that is under way, as CloudFormation deletes no stack during an update. */
  async remove(): Promise<void> {
    if (!this.mayExist || !(await this.settled())) return;
    await this.client.send(new DeleteStackCommand({ StackName: this.name }));
    const left = await this.settled();
    if (left) throw new Error(`The stack ${this.name} is ${left.StackStatus}. ${left.StackStatusReason ?? ''}`);
  }

  /** The stack once nothing is in progress, unless it does not exist. */
  private async settled(signal?: AbortSignal): Promise<Stack | undefined> {
    for (const until = Date.now() + MAX_CHANGE_MINUTES * 60_000; Date.now() < until; await sleep(POLL_MILLIS)) {
      if (signal) throwIfStopped(signal);
      const stack = await this.client.send(new DescribeStacksCommand({ StackName: this.name })).then(
        ({ Stacks }) => Stacks?.[0],
        (error: Error) => (error.name === 'ValidationError' ? undefined : Promise.reject(error)),
      );
      if (stack?.StackStatus === 'DELETE_COMPLETE') return undefined;
      // A stack that has only a change set stays in review until someone acts.
      if (!/(?<!REVIEW)_IN_PROGRESS$/.test(stack?.StackStatus ?? '')) return stack;
    }
    throw new Error(`The stack ${this.name} is still changing after ${MAX_CHANGE_MINUTES} minutes.`);
  }
}
