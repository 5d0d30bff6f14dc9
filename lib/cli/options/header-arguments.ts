// A message's headers as the command line gives them: `type=order.placed amount=12000`.

import { attributeOf } from '../../routes/attributes';
import { defaultType } from '../../routes/parse-headers';
import type { Field, FieldValue } from '../../routes/table';
import { shellWord } from '../../util/text';

export { parseHeaderArguments, spellingWarnings } from '../../routes/parse-headers';

export const HEADER_ARGUMENTS_HELP =
  'name=value, with the type that the table declares (else String); name:String=value or name:Number=value forces one';

export const NO_HEADERS = '(no headers)';

/** Headers as arguments that a POSIX shell, and then `parseHeaderArguments`, hand back as they are. */
export function formatHeaderArguments(
  headers: Readonly<Record<string, FieldValue>>,
  declared: readonly Field[] = [],
): string {
  const words = Object.entries(headers).map(([name, value]) => {
    const { DataType: type, StringValue: text = '' } = attributeOf(typeof value === 'boolean' ? String(value) : value);
    return `${name}${type === defaultType(name, text, declared) ? '' : `:${type}`}=${text}`;
  });
  return words.map(shellWord).join(' ') || NO_HEADERS;
}
