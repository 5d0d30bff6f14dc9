// Follows a message along its routing slip, as if each step forwarded it unchanged.

import type { Envelope } from '../aws/envelope';
import { toEnvelopeAttributes } from '../routes/attributes';
import { LATER_STOPS, MAX_STOPS, NEXT_STOP, slipAttributes, splitStops } from '../routes/slip';
import { messageWith } from '../routes/write-message';
import { inLine, printable } from '../util/text';
import type { Explanation } from './explanation';
import { columns } from './output';
import { describeMatch, indent, section } from './reports/text';

interface Stop extends Pick<Explanation, 'match' | 'path'> {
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

export function slipReport(slip: SlipExplanation | undefined): string[] {
  if (!slip) return [];
  const { stops, unvisited, tooLong } = slip;
  const rows = stops.map((each, at) => [`${at + 1}. ${printable(each.stop)}`, fateAt(each)]);
  return section('Stops, if each step forwards it unchanged', [
    ...columns(rows, '  '),
    ...indent(tooLong ? [`forward refuses it there: a slip may have ${MAX_STOPS} stops.`] : []),
    ...indent(unvisited.length > 0 ? [`It never reaches ${inLine(unvisited.map(printable))}.`] : []),
  ]);
}

function fateAt({ stop, reached, match, path }: Stop): string {
  if (path.parked !== null) return `is parked (${path.parked})`;
  if (!reached) return `misses this stop, and ${describeMatch(match)}`;
  return `${describeMatch(match)}, by ${path.function.includes(stop) ? 'the router Lambda' : 'SNS'}`;
}
