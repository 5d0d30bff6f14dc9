import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SNSClient } from '@aws-sdk/client-sns';
import { DeleteMessageBatchCommand, type Message, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { App, Stack } from 'aws-cdk-lib';
import { onTestFinished } from 'vitest';
import { type Runtime, type RuntimeEvent, type RuntimeOptions, startRuntime } from '../../lib/local/runtime';
import { deploy } from '../../lib/testing/deploy';
import { localAws } from '../../lib/testing/kit';
import { Logs } from '../../lib/testing/logs';

/** A runtime with the testing kit on it, clients and a record of its events, closed when the current test ends. Retries are immediate. */
export async function testRuntime(options: RuntimeOptions = {}) {
  const runtime = await startRuntime({ maxVisibilitySeconds: 0, ...options });
  const [sns, sqs] = [new SNSClient(runtime.clientConfig), new SQSClient(runtime.clientConfig)];
  const seen: RuntimeEvent[] = [];
  runtime.on('event', (event) => seen.push(event));
  onTestFinished(() => runtime.close());
  const aws = localAws(runtime, new Logs());
  const events = <Type extends RuntimeEvent['type']>(type: Type) =>
    seen.filter((event): event is Extract<RuntimeEvent, { type: Type }> => event.type === type);
  return { runtime, aws, sns, sqs, events };
}

/** In an app of its own. The caller removes `outdir`. */
export function emptyStack(name) {
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-test-'));
  const app = new App({ outdir, treeMetadata: false, context: { 'aws:cdk:disable-asset-staging': true } });
  return { app, stack: new Stack(app, name), outdir };
}

/**
 * Builds a stack in a fresh app, synthesizes it and deploys it. Deploying the same name again is an update.
 * Gives what `build` returned, the outputs, and `valueOf` for the tokens of the stack's constructs.
 */
export async function deployStack<Built>(runtime: Runtime, build: (stack: Stack, app: App) => Built, name = 'Test') {
  const { app, stack, outdir } = emptyStack(name);
  try {
    const built = build(stack, app);
    return { ...(built as Built & object), ...(await deploySynthesized(runtime, stack)) };
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}

/** Synthesizes the app of a stack that the test built itself, and deploys that stack. */
export async function deploySynthesized(runtime: Runtime, stack: Stack, parameters = {}) {
  const { outputs, resolve } = await deploy(runtime, stack, parameters);
  return { outputs, valueOf: resolve };
}

/** Receives and deletes every message that is visible now, with all its attributes. */
export async function receiveAll(sqs: SQSClient, QueueUrl: string): Promise<Message[]> {
  const all: Message[] = [];
  for (;;) {
    const { Messages } = await sqs.send(
      new ReceiveMessageCommand({
        QueueUrl,
        MaxNumberOfMessages: 10,
        WaitTimeSeconds: 0,
        MessageAttributeNames: ['All'],
        MessageSystemAttributeNames: ['All'],
      }),
    );
    if (!Messages) return all;
    all.push(...Messages);
    const Entries = Messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }));
    await sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
  }
}
