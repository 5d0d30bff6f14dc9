// Plain data as JSON or TypeScript for a person to edit: what fits on a line stays on one.

import { isObject } from '../../util/json';
import { printable } from '../../util/text';

type Syntax = 'json' | 'ts';

/** Source code among the data, written as it is. Users' text gets into it only through `literal`. */
export class Code {
  constructor(readonly text: string) {}
}

const WIDTH = 120;

/** `used` is the width of what precedes the value on its line, after `indent`. */
export function literal(value: unknown, syntax: Syntax = 'ts', indent = '', used = 0): string {
  if (value instanceof Code) return value.text;
  if (typeof value === 'string') return stringLiteral(value, syntax);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const inner = `${indent}  `;
  const items = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => {
      const label = isObject(value) ? `${keyLiteral(key, syntax)}: ` : '';
      return label + literal(item, syntax, inner, label.length);
    });
  const [open, close, space] = isObject(value) ? ['{', '}', ' '] : ['[', ']', ''];
  if (items.length === 0) return open + close;
  const line = `${open}${space}${items.join(', ')}${space}${close}`;
  if (indent.length + used + line.length < WIDTH && !line.includes('\n')) return line;
  return `${open}\n${inner}${items.join(`,\n${inner}`)}${syntax === 'ts' ? ',' : ''}\n${indent}${close}`;
}

function keyLiteral(key: string, syntax: Syntax): string {
  return syntax === 'ts' && /^[a-z_]\w*$/i.test(key) ? key : stringLiteral(key, syntax);
}

function stringLiteral(text: string, syntax: Syntax): string {
  const json = printable(JSON.stringify(text));
  if (syntax === 'json') return json;
  return `'${json.slice(1, -1).replace(/\\.|'/g, (found) => (found === "'" ? "\\'" : found === '\\"' ? '"' : found))}'`;
}
