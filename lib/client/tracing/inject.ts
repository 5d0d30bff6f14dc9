// The caller's trace context, taken when it publishes. The call to SNS comes later, and is shared with other callers.

import type { SendableAttribute } from '../../aws/envelope';
import { messageBytes } from '../../aws/limits';
import { hasRoomFor, TRACE_ATTRIBUTE, traceRank } from '../../formats/attribute-budget';
import { breaksFilters } from '../../routes/attributes';
import type { Field } from '../../routes/table';
import { toAttribute } from '../attributes';
import type { Entry, Inherited } from '../publish/entry';
import { openTelemetry } from './api';

const X_RAY = /^x-amzn-trace-id$/i;
const SAMPLED = /^[ -~]*Sampled=1[ -~]*$/;
/** Lists whose members stand alone. */
const LISTS = ['tracestate', 'baggage'];

/** Adds what fits in the room that the message leaves. It never makes a publish fail, or changes its route. */
export function withTraceContext(entry: Entry, declared: readonly Field[], maxBytes: number): Entry {
  const api = openTelemetry();
  const carrier: Record<string, unknown> = {};
  const context = api?.context.active();
  if (context) api?.propagation.inject(context, carrier);
  const fields = Object.entries(carrier).map(([name, value]) => [name, String(value)] as const);
  const traceHeader =
    fields.find(([name, value]) => X_RAY.test(name) && SAMPLED.test(value))?.[1] ?? invocationTraceHeader();
  if (fields.length === 0 && !traceHeader) return entry;

  const attributes = { ...entry.request.MessageAttributes } as Record<string, SendableAttribute>;
  let { bytes } = entry;
  // A caller who passes on a context of its own gets no part of another mixed in.
  const hasOwnContext = fields.some(([name]) => !LISTS.includes(name) && name in attributes);
  for (const [name, value] of hasOwnContext ? [] : fields.sort(([a], [b]) => traceRank(a) - traceRank(b))) {
    if (name in attributes || declared.some((field) => field.name === name)) continue;
    const attribute = toAttribute(name, LISTS.includes(name) ? filterSafeMembers(value) : value);
    if (typeof attribute === 'string') continue;
    const size = messageBytes('', { [name]: attribute });
    if (!hasRoomFor(attributes, name) || bytes + size > maxBytes) break;
    attributes[name] = attribute;
    bytes += size;
  }
  return {
    ...entry,
    bytes,
    request: { ...entry.request, MessageAttributes: attributes },
    traceHeader,
    inCallerContext: api && context ? (call) => api.context.with(context, call) : undefined,
  };
}

/** For a forwarded message: the caller's context if it has one, and else the one that the message came with. */
export function withInheritedTrace(
  entry: Entry,
  { trace, traceHeader }: Inherited,
  declared: readonly Field[],
  maxBytes: number,
): Entry {
  const traced = withTraceContext(entry, declared, maxBytes);
  const attributes = { ...traced.request.MessageAttributes } as Record<string, SendableAttribute>;
  const hasParent = Object.keys(attributes).some((name) => TRACE_ATTRIBUTE.test(name) && !LISTS.includes(name));
  let { bytes } = traced;
  for (const [name, attribute] of Object.entries(trace).sort(([a], [b]) => traceRank(a) - traceRank(b))) {
    if (name in attributes || (hasParent && !declared.some((field) => field.name === name))) continue;
    const size = messageBytes('', { [name]: attribute });
    if (!hasRoomFor(attributes, name) || bytes + size > maxBytes) break;
    attributes[name] = attribute;
    bytes += size;
  }
  return {
    ...traced,
    bytes,
    request: { ...traced.request, MessageAttributes: attributes },
    traceHeader: traced.traceHeader ?? (traceHeader && SAMPLED.test(traceHeader) ? traceHeader : undefined),
  };
}

/** W3C allows a quote or a backslash in a member, and one would hide the message from every filter. */
function filterSafeMembers(list: string): string {
  return list
    .split(',')
    .filter((member) => !breaksFilters(member))
    .join(',');
}

/** Where the AWS SDK finds it in Lambda. */
function invocationTraceHeader(): string | undefined {
  const { awslambda } = globalThis as { awslambda?: { InvokeStore?: { getXRayTraceId?(): string | undefined } } };
  return awslambda?.InvokeStore?.getXRayTraceId?.() ?? process.env._X_AMZN_TRACE_ID;
}
