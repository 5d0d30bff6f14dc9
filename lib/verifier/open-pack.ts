import { type Envelope, parseEnvelope } from '../aws/envelope';
import type { SnsMessage } from '../aws/message';
import { type Owed, readPack } from '../formats/pack';

export interface Unpacked {
  readonly message: SnsMessage;
  readonly owed: Owed;
}

/** Nothing, if the pack is damaged. */
export function openPack(pack: string): Unpacked[] | undefined {
  try {
    const messages = readPack(pack).map(({ owed, envelope: original, groupId, traceHeader }) => ({
      owed,
      message: { envelope: parseEnvelope(original) as Envelope, original, groupId, traceHeader },
    }));
    return messages.every(({ message }) => message.envelope) ? messages : undefined;
  } catch {
    return undefined;
  }
}
