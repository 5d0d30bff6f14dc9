import { DeleteQueueCommand, ListQueueTagsCommand, paginateListQueues, type SQSClient } from '@aws-sdk/client-sqs';
import { isQueueMissing } from '../aws/errors';
import { isReplyQueue, KEEP_TAG } from '../formats/pool-address';

/** For a requester whose clock is behind. */
const GRACE_MILLIS = 900_000;

/** Deletes the reply queues whose requesters stopped renewing them, and says how many. One with no tag is not ours. */
export async function sweep(client: SQSClient, prefix: string): Promise<number> {
  let swept = 0;
  for await (const { QueueUrls = [] } of paginateListQueues({ client, pageSize: 1000 }, { QueueNamePrefix: prefix })) {
    // One at a time: an account may make 30 calls about tags a second.
    for (const QueueUrl of QueueUrls.filter((url) => isReplyQueue(url.split('/').at(-1), prefix))) {
      try {
        const { Tags = {} } = await client.send(new ListQueueTagsCommand({ QueueUrl }));
        if (!(Date.parse(Tags[KEEP_TAG] ?? '') + GRACE_MILLIS < Date.now())) continue;
        await client.send(new DeleteQueueCommand({ QueueUrl }));
        swept++;
      } catch (error) {
        // A deleted queue is listed for another minute.
        if (!isQueueMissing(error)) throw error;
      }
    }
  }
  return swept;
}
