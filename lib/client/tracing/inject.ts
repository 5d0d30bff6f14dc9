// The caller's trace context, taken when it publishes. The call to SNS comes later, and is shared with other callers.

import { messageBytes } from '../../aws/limits';
import { withLineageOf } from '../../aws/trace-header';
import { hasRoomFor, TRACE_ATTRIBUTE, traceRank } from '../../formats/attribute-budget';
import { breaksFilters, type SendableAttribute } from '../../routes/attributes';
import type { Field } from '../../routes/table';
import { toFilterableAttribute } from '../attributes';
import type { Entry, Inherited } from '../publish/entry';
import { openTelemetry } from './api';

type Named = [name: string, attribute: SendableAttribute];

const X_RAY = /^x-amzn-trace-id$/i;
const SAMPLED = /^[ -~]*Sampled=1[ -~]*$/;
/** Lists whose members stand alone. */
const LISTS = ['tracestate', 'baggage'];

/** Adds what fits in the room that the message leaves. It never makes a publish fail, or changes its route. */
export function withTraceContext(entry: Entry, declared: readonly Field[]): Entry {
  const api = openTelemetry();
  const carrier: Record<string, unknown> = {};
  const context = api?.context.active();
  if (context) api?.propagation.inject(context, carrier);
  const fields = Object.entries(carrier).map(([name, value]) => [name, String(value)] as const);
  const sampled = fields.find(([name, value]) => X_RAY.test(name) && SAMPLED.test(value))?.[1];
  const invocation = invocationTraceHeader();
  const traceHeader = sampled && invocation ? withLineageOf(invocation, sampled) : (sampled ?? invocation);
  if (fields.length === 0 && !traceHeader) return entry;

  const own = entry.request.MessageAttributes ?? {};
  // A caller who passes on a context of its own gets no part of another mixed in.
  const hasOwnContext = fields.some(([name]) => !LISTS.includes(name) && name in own);
  const offered = (hasOwnContext ? [] : fields).flatMap(([name, value]): Named[] => {
    const attribute = toFilterableAttribute(name, LISTS.includes(name) ? filterSafeMembers(value) : value);
    return typeof attribute === 'string' || declared.some((field) => field.name === name) ? [] : [[name, attribute]];
  });
  return {
    ...withWhatFits(entry, offered),
    traceHeader,
    inCallerContext: api && context ? (call) => api.context.with(context, call) : undefined,
  };
}

/** For a forwarded message: the caller's context if it has one, and else the one that the message came with. */
export function withInheritedTrace(entry: Entry, { trace, traceHeader }: Inherited, declared: readonly Field[]): Entry {
  const traced = withTraceContext(entry, declared);
  const names = Object.keys(traced.request.MessageAttributes ?? {});
  const hasParent = names.some((name) => TRACE_ATTRIBUTE.test(name) && !LISTS.includes(name));
  const offered = Object.entries(trace).filter(([name]) => !hasParent || declared.some((field) => field.name === name));
  const header = traced.traceHeader ?? (traceHeader && SAMPLED.test(traceHeader) ? traceHeader : undefined);
  // Lambda drops a function's 17th invocation in a chain, and one function may serve all 32 stops. A slip is no loop, so
  // it goes on with the count that it came with. A loop that leads through slips still counts each `publish`.
  return { ...withWhatFits(traced, offered), traceHeader: header && withLineageOf(traceHeader, header) };
}

function withWhatFits(entry: Entry, offered: Named[]): Entry {
  const attributes = { ...entry.request.MessageAttributes };
  let { bytes, room } = entry;
  for (const [name, attribute] of offered.sort(([a], [b]) => traceRank(a) - traceRank(b))) {
    if (name in attributes) continue;
    const size = messageBytes('', { [name]: attribute });
    if (!hasRoomFor(attributes, name) || size > room) break;
    attributes[name] = attribute;
    bytes += size;
    room -= size;
  }
  return { ...entry, bytes, room, request: { ...entry.request, MessageAttributes: attributes } };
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
