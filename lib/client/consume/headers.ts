// A consumer's headers, with or without a table. The table reads them itself, so it may come from another copy of this
// library, and a consumer that has none bundles no code for it.

import type { Headers, RouteTable } from '../../routes/types';
import { quote } from '../../util/text';
import type { DecodedMessage } from './message';
import type { ErrorReporter } from './reporter';
import type { Message } from './types';

export interface TypeHeader {
  readonly name: string;
  /** What a producer must send, for the error of a message that has none. */
  readonly advice: string;
  /** Empty where any type may occur. */
  readonly known: readonly string[];
}

export interface HeaderReader {
  readonly typeHeader: TypeHeader;
  /** `sent` has its own body, where that was kept in S3. */
  read(sent: Message, decoded: DecodedMessage, reporter: ErrorReporter): Headers;
}

const SUBJECT_ADVICE = 'a subject, and set rawMessageDelivery: false on the destination';

export function headerReader(routes: RouteTable | undefined, typeHeader: string | undefined): HeaderReader {
  if (routes === undefined) {
    if (typeHeader !== undefined && (typeof typeHeader !== 'string' || typeHeader === '')) {
      throw new TypeError(`typeHeader is ${quote(typeHeader)}. Give the name of an attribute.`);
    }
    const advice = 'that attribute, or give routes or typeHeader to say where the type is';
    return { typeHeader: { name: typeHeader ?? 'type', advice, known: [] }, read: ({ headers }) => headers };
  }
  if (typeof routes?.readHeaders !== 'function') {
    throw new TypeError(
      'routes is no route table. Give what defineRoutes or parseRoutes returns, from a sns-router no older than this one.',
    );
  }
  if (typeHeader !== undefined) throw new TypeError('routes names its own type header. Leave out typeHeader.');
  const name = routes.definition.typeHeader ?? 'type';
  const declaration = routes.headers[name];
  const { from = 'that attribute', values = [] }: { from?: string; values?: readonly unknown[] } =
    typeof declaration === 'object' ? declaration : {};

  return {
    typeHeader: { name, advice: from === 'subject' ? SUBJECT_ADVICE : from, known: values.map(String) },
    read({ id, headers, body }, { attributes: received, metadata: { subject } }, reporter) {
      // A download takes away the attribute that says that the body is in S3.
      const attributes = Object.fromEntries(Object.entries(received).filter(([name]) => Object.hasOwn(headers, name)));
      const { headers: declared, reason } = routes.readHeaders({ attributes, body, subject });
      if (!declared) {
        throw reporter.error(
          'invalid',
          `It does not fit the table (${reason}). Correct its producer, or the table`,
          id,
        );
      }
      const others = Object.entries(headers).filter(([name]) => !Object.hasOwn(routes.headers, name));
      return { ...Object.fromEntries(others), ...declared };
    },
  };
}
