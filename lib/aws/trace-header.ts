import type { PublishBatchCommand } from '@aws-sdk/client-sns';

/** SNS takes X-Ray's header from the request. It is set early, as the SDK otherwise sets that of the invocation. */
export function setTraceHeader(command: PublishBatchCommand, traceHeader: string): void {
  command.middlewareStack.add(
    (next) => (call) => {
      (call.request as { headers: Record<string, string> }).headers['X-Amzn-Trace-Id'] = traceHeader;
      return next(call);
    },
    { step: 'build', priority: 'high' },
  );
}

/** The header, with the `Lineage` of `source` in place of its own. By that field Lambda counts the rounds of a loop. */
export function withLineageOf(source: string | undefined, header: string): string {
  const isLineage = (field: string): boolean => /^ *Lineage=[ -~]*$/.test(field);
  const lineage = source?.split(';').find(isLineage) ?? [];
  return [header.split(';').filter((field) => field !== '' && !isLineage(field)), lineage].flat().join(';');
}
