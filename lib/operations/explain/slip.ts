// Follows a message along its routing slip, as if each step forwarded it unchanged.

import type { Envelope } from '../../aws/envelope';
import { toEnvelopeAttributes } from '../../routes/attributes';
import { LATER_STOPS, MAX_STOPS, NEXT_STOP, slipAttributes, splitStops } from '../../routes/slip';
import { messageWith } from '../../routes/write-message';
import type { Explanation } from './explanation';

export interface Stop extends Pick<Explanation, 'match' | 'path'> {
  readonly stop: string;
  /** Whether the table sends the message there. */
  readonly reached: boolean;
}

export interface SlipExplanation {
  /** Up to the first one that the message does not reach. */
  readonly stops: readonly Stop[];
  readonly unvisited: readonly string[];
  /** The slip is over the limit, so `forward` refuses it at the first stop. */
  readonly tooLong: boolean;
}

/** `undefined` for a message with no slip. */
export function explainSlip(envelope: Envelope, explain: (hop: Envelope) => Explanation): SlipExplanation | undefined {
  const { [NEXT_STOP]: next, [LATER_STOPS]: later, ...others } = envelope.MessageAttributes ?? {};
  if (!next) return undefined;
  const names = [next.Value, ...splitStops(later?.Value ?? '')];
  const tooLong = names.length > MAX_STOPS;
  const stops: Stop[] = [];
  for (const [at, stop] of names.entries()) {
    const ahead = toEnvelopeAttributes(messageWith([], slipAttributes(names.slice(at))).attributes ?? {});
    const { match, path } = explain(at === 0 ? envelope : { ...envelope, MessageAttributes: { ...others, ...ahead } });
    const reached = match.to.includes(stop) && path.parked === null;
    stops.push({ stop, reached, match, path });
    if (!reached || tooLong) break;
  }
  return { stops, unvisited: names.slice(stops.length), tooLong };
}
