// What the runtime and a function's process say to each other. An invocation is a line of JSON on standard input.
// A report goes to standard output behind a marker, so it arrives after the logs that came before it.

export const MARKER = 'sns-router-report-5f1c9a7e:';

export interface Invocation {
  readonly payload: string;
  readonly awsRequestId: string;
  readonly invokedFunctionArn: string;
  readonly deadline: number;
}

export interface InvocationResult {
  readonly result?: unknown;
  readonly error?: string;
  readonly errorType?: string;
  /** The process cannot take another invocation. */
  readonly fatal?: boolean;
}

/** `lacking` says what the function needed, and would have had on AWS. It ends no invocation. */
export type Report = InvocationResult | { readonly lacking: string };

export function lineOf(report: Report): string {
  return `\n${MARKER}${JSON.stringify(report)}\n`;
}
