import type { EnvelopeAttributes } from '../routes/attributes';
import { breaksFilters, exactNumber, type FilterValue, parseStringArray } from '../routes/attributes';
import { reason, wrongType } from '../routes/match';
import type { Header } from '../routes/table';
import { quote } from '../util/text';

export interface Inspection {
  /** For the table, and for filter policies. */
  readonly headers: Readonly<Record<string, FilterValue>>;
  /** Why the table cannot be applied to the message, if it cannot. */
  readonly malformed: string | undefined;
  /** Whether SNS's filters are certain to have seen the message as we do. */
  readonly visible: boolean;
  readonly count: number;
}

/** No inherited properties, and quicker than an object with no prototype at all. */
const BARE = Object.create(null);

export function inspect(attributes: EnvelopeAttributes | undefined, declared: ReadonlyMap<string, Header>): Inspection {
  const headers: Record<string, FilterValue> = Object.create(BARE);
  let malformed: string | undefined;
  let seen = false;
  let hidden = false;
  let count = 0;

  for (const name in attributes) {
    const { Type, Value } = attributes[name] as EnvelopeAttributes[string];
    const base = Type === 'String' || Type === 'Number' ? Type : baseType(Type);
    const header = declared.get(name);
    count++;
    if (header && base !== (header.type === 'string' ? 'String' : 'Number')) {
      malformed ??= wrongType(header, `a ${quote(Type)} attribute`);
    }
    if (base === 'String') {
      headers[name] = Value;
      hidden ||= breaksFilters(Value);
      seen = true;
    } else if (base === 'Number') {
      const number = exactNumber(Value);
      if (header && number === undefined) {
        malformed ??= reason('inexact-number', `header ${quote(name)} is ${quote(Value)}, which a double cannot hold`);
      }
      headers[name] = number ?? Number.NaN;
      seen ||= number !== undefined;
    } else if (Type === 'String.Array') {
      const items = parseStringArray(Value);
      hidden ||= items === undefined;
      if (items?.length) [headers[name], seen] = [items, true];
    }
    // Nobody has recorded what filters make of a custom data type.
    hidden ||= Type !== base && Type !== 'String.Array';
  }
  return { headers, malformed, visible: seen && !hidden, count };
}

/** `Number.java.lang.Long` is a Number, but an array is not one of its elements. */
function baseType(type: string): string {
  const [base = '', label] = type.split('.');
  return label === 'Array' ? 'Array' : base;
}
