import { randomUUID } from 'node:crypto';
import { SendMessageCommand, type SendMessageRequest } from '@aws-sdk/client-sqs';

/**
 * A SendMessage whose body goes on with the pieces of `base64`. The SDK escapes a string one character at a time, which takes three
 * times as long as routing the messages in it. So that part is put into the request after the SDK has written the rest.
 * This depends on SQS's JSON protocol, and so is only for the SDK that we bundle, with `md5: false`.
 */
export function splicedSend(input: SendMessageRequest, base64: readonly string[]): SendMessageCommand {
  const mark = randomUUID();
  const command = new SendMessageCommand({ ...input, MessageBody: input.MessageBody + mark });
  command.middlewareStack.add(
    (next) => (call) => {
      const request = call.request as { body: Uint8Array };
      const written = Buffer.copyBytesFrom(request.body);
      const at = written.indexOf(mark);
      const body = Buffer.allocUnsafe(base64.reduce((sum, { length }) => sum + length, written.length - mark.length));
      let end = written.copy(body, 0, 0, at);
      for (const piece of base64) end += body.write(piece, end, 'latin1');
      written.copy(body, end, at + mark.length);
      request.body = body;
      return next(call);
    },
    // Before the length is taken and the request is signed.
    { step: 'build', priority: 'high' },
  );
  return command;
}
