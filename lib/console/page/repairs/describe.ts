// A repair's request in words.

import { NO_REASON } from '../../../operations/reasons';
import { inLine, printable } from '../../../util/text';
import type { RepairRequest } from '../../requests';
import { time } from '../data/format';
import { sourceName } from '../data/sources';
import type { Choice } from '../messages/selection';

export function titleOf(request: RepairRequest): string {
  if (request.command === 'replay') return `Replay to ${printable(request.destination)}`;
  if (request.command === 'discard') return 'Discard';
  if (request.to !== undefined) return `Send to ${printable(request.to)}`;
  return request.retype || request.set ? 'Correct and redrive' : 'Redrive';
}

export function originOf(request: RepairRequest): string {
  if (request.command === 'replay') return `The archive, from ${time(request.since)} to ${time(request.until)}`;
  const { command, source } = request;
  const isPlain = command === 'redrive' && titleOf(request) === 'Redrive';
  const readsBoth = isPlain && (source.kind === 'unmatched' || source.kind === 'fallback');
  return readsBoth ? "Unmatched queue, and the router Lambda's dead letters" : sourceName(source);
}

export function choiceText({ type, reason, id }: Choice): string {
  const parts = Object.entries({ id, type, reason }).flatMap(([name, values]) =>
    values && `${name} ${values}` !== `reason ${NO_REASON}` ? `${name} ${inLine(values, 5)}` : [],
  );
  return printable(parts.length > 0 ? `Those with ${parts.join('; ')}` : 'All');
}
