import { dimensionValue, metricLine, writeLine } from '../../aws/emf';
import type { ErrorCode, ErrorFrame } from '../../formats/signalling-frames';
import { messageOf } from '../../util/text';

/** A frame that goes no further. Its sender is told why. */
export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  frame(id?: string): ErrorFrame {
    const { code, message, retryAfterMs } = this;
    return { type: 'error', id, code, message, ...(retryAfterMs !== undefined && { retryAfterMs }) };
  }
}

export const REPLACED = new Refusal('replaced', 'A newer connection of this user has replaced this one.');

export function countRefused(name: string, Code: ErrorCode, Refused = 1): void {
  const fields = { Signalling: dimensionValue(name), Code };
  writeLine(metricLine({ Refused }, [['Signalling'], ['Signalling', 'Code']], fields));
}

/** Never an event or a frame: those hold tokens, and what users say to each other. */
export function logError(what: string, error: unknown): void {
  writeLine(JSON.stringify({ level: 'ERROR', message: `${what}: ${messageOf(error)}` }));
}
