// CloudFormation names a queue after its stack and its logical id, and has been reported not to leave room for `.fifo`.

import { messageOf } from '../../util/text';
import type { Answer, Findings } from './checks';
import { type Pacing, throwIfStopped } from './pacing';
import type { TemporaryStack } from './stack';

const QUESTION = {
  id: 'template-long-fifo-name',
  question: 'Does CloudFormation shorten the generated name of a FIFO queue that would pass 80 characters?',
};
const TEMPLATE = {
  Resources: { ['Queue'.padEnd(80, 'x')]: { Type: 'AWS::SQS::Queue', Properties: { FifoQueue: true } } },
};

export async function probeQueueNames(stack: TemporaryStack, { signal }: Pacing): Promise<Findings> {
  const answer = await stack.deploy(TEMPLATE, signal).then(
    (result): Answer => ({ ...QUESTION, ...('refusal' in result ? { answer: 'no', ...result } : { answer: 'yes' }) }),
    (error): Answer => {
      throwIfStopped(signal);
      return { ...QUESTION, answer: 'not-checked', detail: messageOf(error) };
    },
  );
  return { checks: [], answers: [answer] };
}
