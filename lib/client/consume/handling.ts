// From a message as it was sent to what a handler is given, and which handler. A message that does not have the shape
// that the handler's types promise fails here, so that it is never acknowledged unhandled.

import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { RouteTable } from '../../routes/types';
import { tryParseJson } from '../../util/json';
import { inLine, quote } from '../../util/text';
import { checkKnownTypes, entriesByType } from '../by-type';
import { describeIssues, readSchemas, type Schemas } from '../schemas';
import { headerReader, type TypeHeader } from './headers';
import type { DecodedMessage } from './message';
import type { ErrorReporter } from './reporter';
import type { AnyMessage, HandlerContext, HandlerOptions, Message } from './types';

type Handler = (message: AnyMessage, context: HandlerContext) => unknown;

/** A user's options, less what the compiler knows of their messages. */
interface HandlingOptions extends Pick<HandlerOptions<unknown>, 'typeHeader' | 'parse' | 'idempotency'> {
  readonly routes?: RouteTable;
  readonly schemas?: Schemas;
  readonly handler?: Handler;
  readonly handlers?: Readonly<Record<string, Handler>>;
  readonly idOf?: (message: AnyMessage) => string | undefined;
}

interface Picked {
  readonly handler: Handler;
  /** With its body as text. */
  readonly message: AnyMessage;
  /** Runs the user's `parse` and schema, where there is either. */
  readonly readBody: (() => unknown) | undefined;
}

/** Throws a `ConsumeError` for a message that no handler can take. */
type HandlerPicker = (sent: Message, decoded: DecodedMessage, reporter: ErrorReporter) => Picked;

export interface Handling extends Pick<HandlingOptions, 'idOf' | 'idempotency'> {
  readonly pick: HandlerPicker;
}

export function checkHandler(handler: unknown, name = 'handler'): asserts handler {
  if (typeof handler !== 'function') throw new TypeError(`${name} is ${quote(handler)}. Give a function.`);
}

/** Checks the options of `consume` or `sqsHandler`. */
export function handlingOf(given: object): Handling {
  const options: HandlingOptions = given;
  return { pick: handlerPicker(options), idOf: options.idOf, idempotency: options.idempotency };
}

function handlerPicker(options: HandlingOptions): HandlerPicker {
  const { handler, parse } = options;
  const { typeHeader, read } = headerReader(options.routes, options.typeHeader);
  const schemas = options.schemas === undefined ? undefined : readSchemas(options.schemas);
  if (options.handlers === undefined && !schemas) {
    checkHandler(handler);
    return (sent, decoded, reporter) => {
      const message = { ...sent, headers: read(sent, decoded, reporter) };
      return { handler, message, readBody: parse && (() => parse(sent.body)) };
    };
  }

  const option = options.handlers === undefined ? 'schemas' : 'handlers';
  const handlers = handlersOf(options, [...(schemas?.keys() ?? [])]);
  if (handlers.size === 0) throw new TypeError(`${option} is empty, so every message would fail. Add a type.`);
  if (schemas) checkKnownTypes('schemas', schemas, typeHeader.known, listKnown);
  checkKnownTypes(option, handlers, typeHeader.known, listKnown);

  return (sent, decoded, reporter) => {
    const headers = read(sent, decoded, reporter);
    const type = Object.hasOwn(headers, typeHeader.name) ? headers[typeHeader.name] : undefined;
    if (typeof type !== 'string') throw reporter.error('unknown-type', untyped(type, typeHeader), sent.id);
    const handler = handlers.get(type);
    if (!handler) {
      const what = `Its type is ${quote(type)}, and ${option} has only ${inLine([...handlers.keys()].map(quote))}`;
      throw reporter.error('unknown-type', `${what}. Add the type, or route it elsewhere`, sent.id);
    }
    const message = { ...sent, type, headers };
    const schema = schemas?.get(type);
    if (!schema) return { handler, message, readBody: parse && (() => parse(sent.body)) };
    const readBody = async (): Promise<unknown> => {
      const result = await (parse
        ? schema['~standard'].validate(await parse(sent.body))
        : validateText(schema, sent.body));
      if (result.issues) throw reporter.error('invalid', describeIssues(type, result.issues), sent.id);
      return result.value;
    };
    return { handler, message, readBody };
  };
}

/** A lone handler takes the types that have a schema. */
function handlersOf({ handler, handlers }: HandlingOptions, withSchema: readonly string[]): Map<string, Handler> {
  if (handlers === undefined) {
    checkHandler(handler);
    return new Map(withSchema.map((type) => [type, handler]));
  }
  if (handler !== undefined) throw new TypeError('There are both handler and handlers. Keep one.');
  const byType = entriesByType('handlers', handlers);
  for (const [type, each] of byType) checkHandler(each, `The handler of ${quote(type)}`);
  return byType;
}

/** The publisher suggests the nearest, with code that every consumer's bundle would carry. */
function listKnown(_: string, known: readonly string[]): string {
  return `Use one of ${inLine(known.map(quote))}, or add it to the type header's values.`;
}

function untyped(value: unknown, { name, advice }: TypeHeader): string {
  if (value === undefined) return `It has no ${quote(name)}, and so no type. Have its producer send ${advice}`;
  return `Its ${quote(name)} is ${quote(value)}, which is no type. Have its producer send a String`;
}

/** A publisher sends a string as it is, and all else as JSON. So a body such as `42` may be either. */
async function validateText(schema: StandardSchemaV1, text: string): Promise<StandardSchemaV1.Result<unknown>> {
  const json = tryParseJson(text);
  const asJson = json === undefined ? undefined : await schema['~standard'].validate(json);
  if (asJson && !asJson.issues) return asJson;
  const asText = await schema['~standard'].validate(text);
  return asText.issues ? (asJson ?? asText) : asText;
}
