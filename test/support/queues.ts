import { GetQueueAttributesCommand, SendMessageBatchCommand } from '@aws-sdk/client-sqs';

/** Every message in the queue: visible, in flight or delayed. */
export async function depthOf(sqs, QueueUrl) {
  const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  const part = (suffix) => Number(Attributes[`ApproximateNumberOfMessages${suffix}`]);
  return part('') + part('NotVisible') + part('Delayed');
}

export async function sendAll(sqs, QueueUrl, entries) {
  for (let at = 0; at < entries.length; at += 10) {
    const Entries = entries.slice(at, at + 10).map((entry, index) => ({ Id: String(index), ...entry }));
    await sqs.send(new SendMessageBatchCommand({ QueueUrl, Entries }));
  }
}

/** A promise with its `open`. */
export function gate() {
  let open = (_) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}
