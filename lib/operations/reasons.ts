// A reason is stored, and given to programs, as the text `code: detail`. The operations take it apart only here.

import type { ReasonCode } from '../routes/match';

/** Stands for the code of a message that has no reason. */
export const NO_REASON = '(none)';

/** A later release may have written it, so its code can be any. */
export function readReason(text: string): { readonly code: string; readonly detail: string } {
  const [code = '', ...rest] = text.split(': ');
  return { code, detail: rest.join(': ') };
}

export function isReason(text: string | undefined, ...codes: ReasonCode[]): boolean {
  return text !== undefined && codes.some((code) => code === readReason(text).code);
}
