// Starts a routing slip, and makes the message for its next stop. Each hop has one stop fewer, so every slip ends.

import { RESERVED_ATTRIBUTES, TRACE_ATTRIBUTE } from '../../formats/attribute-budget';
import { hopId } from '../../formats/hop-id';
import type { SendableAttribute } from '../../routes/attributes';
import { OFFLOAD_ATTRIBUTES } from '../../routes/body-pointer';
import { tableOf } from '../../routes/define';
import { DESTINATION, fits } from '../../routes/grammar';
import { endsSlipUnawares, LATER_STOPS, MAX_STOPS, NEXT_STOP, slipAttributes, splitStops } from '../../routes/slip';
import type { Field } from '../../routes/table';
import type { Headers, RouteTable } from '../../routes/types';
import { isObject, tryParseJson } from '../../util/json';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import { toFilterableAttribute } from '../attributes';
import { originOf } from '../consume/origin';
import type { AnyMessage } from '../consume/types';
import type { Draft, Entry, Inherited } from './entry';
import { invalid } from './invalid';
import type { ForwardOptions } from './types';

/** The routers' count is of one way between two stops. A cycle of routers has no `forward` in it, so it still ends. */
const OF_ONE_HOP: readonly string[] = [NEXT_STOP, LATER_STOPS, RESERVED_ATTRIBUTES.hops];

interface Hop extends Draft {
  readonly inherited: Inherited;
  /** What a schema must see, unless the body goes on as it was received. */
  readonly changed: { readonly body: unknown } | undefined;
}

/** The attributes of a new slip. `known` is `undefined` where the publisher does not have the routes. */
export function startSlip(slip: unknown, known: readonly string[] | undefined): Record<string, string> {
  if (!Array.isArray(slip) || slip.length === 0) {
    invalid(`slip is ${quote(slip)}. Give a list of one or more stops, or leave it out.`);
  }
  if (slip.length > MAX_STOPS) invalid(`The slip has ${slip.length} stops, and the limit is ${MAX_STOPS}. Shorten it.`);
  if (known?.length === 0) invalid('The table has no slip route. Add one, such as { name: "steps", slip: ["price"] }.');
  for (const stop of slip) {
    if (!fits(DESTINATION, stop)) invalid(`${quote(stop)} cannot name a stop. Give the name of a destination.`);
    if (known && !known.includes(stop))
      invalid(`No slip route has the stop ${quote(stop)}. ${suggestion(stop, known)}`);
  }
  return slipAttributes(slip);
}

/** Gives a check that refuses a slip's message if an earlier route would take it, which would raise no alarm. */
export function slipGuard(routes: RouteTable): (entry: Entry) => void {
  const { rules } = tableOf(routes);
  const last = rules.findLastIndex(({ slip }) => slip);
  const takers = new Set(rules.flatMap((rule, at) => (at < last && endsSlipUnawares(rule) ? rule.name : [])));
  return ({ request: { MessageAttributes: attributes = {}, Message: body = '', Subject: subject } }) => {
    if (takers.size === 0 || !(NEXT_STOP in attributes)) return;
    const taker = routes.matchMessage({ attributes, body, subject }).routes.find((name) => takers.has(name));
    if (taker === undefined) return;
    invalid(
      `Route ${quote(taker)} would take this message, and it would miss its stops. Move the slip route above ${quote(taker)}. If that is meant, give ${quote(taker)} continue: false.`,
    );
  };
}

/** `undefined` at the last stop. An unknown stop is not refused: the router parks the message, and redrive resumes it. */
export function nextHop(
  message: AnyMessage,
  options: ForwardOptions<unknown>,
  fields: readonly Field[],
): Hop | undefined {
  if (!isObject(message) || !isObject(message.headers) || typeof message.id !== 'string') {
    invalid(`Expected the message that the handler was given, not ${quote(message)}.`);
  }
  const stops = stopsAhead(message);
  if (stops.length === 0) return undefined;

  const origin = originOf(message);
  const isNew = options.body !== undefined;
  const kept: Record<string, SendableAttribute> = {};
  const trace: Record<string, SendableAttribute> = {};
  for (const [name, value] of origin ? Object.entries(origin.headers) : attributesAmong(message.headers, fields)) {
    if (value === undefined || OF_ONE_HOP.includes(name)) continue;
    if (isNew && OFFLOAD_ATTRIBUTES.includes(name)) continue;
    const attribute = origin?.attributes[name] ?? toFilterableAttribute(name, value);
    if (typeof attribute === 'string') invalid(`Attribute ${quote(name)} cannot be sent. ${attribute}`);
    (TRACE_ATTRIBUTE.test(name) ? trace : kept)[name] = attribute;
  }
  return {
    id: hopId(origin?.id ?? message.id, stops),
    groupId: hopGroup(message, options),
    headers: {},
    ...bodyOf(message, options),
    slip: slipAttributes(stops),
    inherited: { attributes: kept, trace, subject: origin?.subject, traceHeader: origin?.traceHeader },
  };
}

/** A consumer that has the table also finds the body's and the subject's headers among its own. */
function attributesAmong(headers: Headers, fields: readonly Field[]): [string, unknown][] {
  const elsewhere = fields.flatMap(({ name, source }) => (source.kind === 'attribute' ? [] : name));
  return Object.entries(headers).filter(([name]) => !elsewhere.includes(name));
}

export function hopGroup(message: AnyMessage, { groupId }: ForwardOptions<unknown>): string | undefined {
  return groupId ?? (isObject(message) ? originOf(message)?.groupId : undefined);
}

/** A step can also give a new body in a copy of the message. With no `parse`, that is JSON as text. */
function bodyOf(message: AnyMessage, options: ForwardOptions<unknown>): Pick<Hop, 'body' | 'changed'> {
  if (options.body !== undefined) return { body: options.body, changed: { body: options.body } };
  const [origin, { body }] = [originOf(message), message];
  if (origin && body === origin.parsed) return { body: origin.text, changed: undefined };
  return { body, changed: { body: typeof body === 'string' ? (tryParseJson(body) ?? body) : body } };
}

function stopsAhead({ id, headers }: AnyMessage): string[] {
  const text = headers[LATER_STOPS] ?? '';
  if (typeof text !== 'string') {
    invalid(`${LATER_STOPS} of ${quote(id)} is ${quote(text)}. Its producer must send a String, such as "price,ship".`);
  }
  const stops = splitStops(text);
  if (stops.length >= MAX_STOPS) {
    invalid(`The slip of ${quote(id)} has ${stops.length + 1} stops, and the limit is ${MAX_STOPS}. Shorten it.`);
  }
  return stops;
}
