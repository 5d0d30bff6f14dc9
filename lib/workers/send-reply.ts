import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { ID_ATTRIBUTE } from '../client/attributes';
import type { Reporter } from '../client/consume/reporter';
import type { Pool } from './pool';
import { SERVICE } from './protocol';
import { isGone } from './sweeper';

interface Reply {
  readonly replyTo: string;
  readonly service: string;
  readonly id: string;
  readonly outcome: string;
}

export type SendReply = (reply: Reply, reporter: Reporter) => Promise<void>;

export function replySender(pool: Pool): SendReply {
  const sqs = pool.sqs();
  return async ({ replyTo, service, id, outcome }, reporter) => {
    const MessageAttributes = {
      [ID_ATTRIBUTE]: { DataType: 'String', StringValue: id },
      [SERVICE]: { DataType: 'String', StringValue: service },
    };
    try {
      await sqs.send(
        new SendMessageCommand({ QueueUrl: pool.urlOf(replyTo), MessageBody: outcome, MessageAttributes }),
      );
    } catch (cause) {
      if (!isGone(cause)) throw reporter.error('sqs', 'Could not send the reply, and will try again', id, cause);
      pool.count('UndeliverableReplies', service);
    }
  };
}
