// What the verifier could not do stays owed: it is held again, and after the usual tries it is a dead letter.

import type { SnsMessage } from '../aws/message';
import type { Owed } from '../formats/pack';
import { hold } from '../router/hold';
import type { Instance } from '../router/instance';
import { deadLetterForms } from '../router/parked';
import { queueSender } from '../router/senders/queue';
import { sendAll } from '../router/senders/sender';
import { reason } from '../routes/match';

export interface Remainder {
  readonly message: SnsMessage;
  readonly owed: Owed;
  /** Why it is to be a dead letter, if it is. */
  readonly final?: string | undefined;
}

/** Gives the messages that are now in neither place. */
export async function carryOver(instance: Instance, remainders: readonly Remainder[]): Promise<Set<SnsMessage>> {
  const sender = queueSender(instance.sqs, instance.variable('fallbackDlq'));
  const deadLetters = remainders.flatMap((remainder) => {
    const { message, owed, final } = remainder;
    if (final === undefined) return [];
    const [entry] = deadLetterForms(message, reason('undelivered', final), sender.address, {
      ...owed,
      tries: undefined,
    });
    return entry ? { remainder, sender, entry } : [];
  });
  const failures = await sendAll(deadLetters);
  const dead = new Set(deadLetters.filter((each) => !failures.has(each)).map(({ remainder }) => remainder));
  const held = remainders.filter((each) => !dead.has(each));
  const unheld = await hold(instance.holdQueue, held);
  for (const [{ envelope }, cause] of unheld) instance.report.willRetry(envelope.MessageId, cause);
  return new Set(unheld.keys());
}
