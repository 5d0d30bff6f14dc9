// Random tables whose headers come from attributes, the body and the subject, and messages in every shape for them.

import fc from 'fast-check';
import { NUMBERS, onNumber, onString, outcome, pick, TYPES, WORDS } from './random-tables';

const TYPE_OF = { type: 'string', key: 'string', size: 'number', tags: 'string[]', live: 'boolean' };
const LAYOUTS = {
  body: { type: 'body.type', key: 'body.r.s3.key', size: 'body.r.size', tags: 'body.r.tags', live: 'body.live' },
  flat: { type: 'body.type', key: 'body.key', size: 'body.size', tags: 'body.tags', live: 'body.live' },
  nested: {
    type: 'body.r[].type',
    key: 'body.r.s3.key',
    size: 'body.r.s3.size',
    tags: 'body.m.tags',
    live: 'body.r.live',
  },
  list: { type: undefined, key: undefined, size: undefined, tags: undefined },
  mixed: { type: undefined, key: 'subject', size: 'body.r.size', tags: undefined, live: 'body.live' },
};
const CONDITIONS = {
  type: onString,
  key: onString,
  size: onNumber,
  tags: onString,
  live: pick([true, false, { not: true }, { exists: false }, [false, { exists: false }], [true, false]]),
};

function tableIn(layout, names) {
  const clause = fc
    .subarray(names, { minLength: 1, maxLength: 2 })
    .chain((some) => fc.record(Object.fromEntries(some.map((name) => [name, CONDITIONS[name]]))));
  const when = fc.oneof(
    { arbitrary: clause, weight: 8 },
    fc.array(clause, { minLength: 2, maxLength: 3 }),
    fc.constant({}),
  );
  return fc
    .tuple(fc.array(fc.tuple(when, outcome), { minLength: 1, maxLength: 6, size: 'max' }), fc.boolean())
    .map(([routes, known]) => ({
      headers: Object.fromEntries(
        names.map((name) => [
          name,
          {
            type: TYPE_OF[name],
            ...(layout[name] && { from: layout[name] }),
            ...(known && name === 'type' && { values: TYPES }),
          },
        ]),
      ),
      routes: routes.map(([when, outcome], at) => ({ name: `r${at}`, when, ...outcome })),
    }));
}

export const randomBodyTable = pick(Object.values(LAYOUTS)).chain((layout) => tableIn(layout, Object.keys(layout)));

const word = pick([...TYPES, ...WORDS]);
const VALUES = {
  type: word,
  key: word,
  size: pick(NUMBERS),
  tags: fc.array(word, { minLength: 1, maxLength: 3 }),
  live: fc.boolean(),
};
const often = (usual, ...rare) => fc.oneof({ arbitrary: usual, weight: 6 * rare.length }, ...rare);
const spelling = (value) =>
  fc.record({
    value: fc.option(value, { nil: undefined, freq: 5 }),
    absentAs: pick([undefined, undefined, null, [], {}, [null]]),
    fault: often(
      often(fc.constant(undefined), fc.constant('boxed'), fc.constant('dotted')),
      pick(['wrong-type', 'twice', 'repeated-key']),
    ),
  });

/** How to write a message, whatever its table. */
export const randomRecipe = fc.record({
  fields: fc.record(Object.fromEntries(Object.entries(VALUES).map(([name, value]) => [name, spelling(value)]))),
  records: often(pick(['object', 'array']), fc.constant('apart')),
  text: often(fc.constant(undefined), pick(['not JSON', '"text"', '[{"type":"c"}]', '{"type":"c"', 'null'])),
});

/** The message, the headers that it is meant to have, and whether it is malformed. */
export function messageFrom(definition, { fields, records, text }) {
  const [headers, attributes, json, decoys] = [{}, {}, {}, []];
  let [subject, malformed] = [undefined, false];
  for (const [name, { type, from }] of Object.entries(definition.headers)) {
    const { value, absentAs, fault } = fields[name];
    if (from?.startsWith('body') && text !== undefined) continue;
    if (value !== undefined) headers[name] = value;
    if (from === 'subject') subject = value;
    else if (from === undefined) {
      if (value === undefined) continue;
      const DataType = { string: 'String', number: 'Number', 'string[]': 'String.Array' }[type];
      const single = type === 'string[]' && value.length === 1 && fault === 'boxed';
      attributes[name] = single
        ? { DataType: 'String', StringValue: value[0] }
        : { DataType, StringValue: type === 'string[]' ? JSON.stringify(value) : String(value) };
    } else {
      let written = value ?? absentAs;
      if (value !== undefined && fault === 'boxed') written = [[value], null];
      if (value !== undefined && fault === 'twice') written = [value, value];
      if (fault === 'wrong-type') written = type === 'number' ? '5' : name === 'key' ? { a: 1 } : 7;
      malformed ||= fault === 'wrong-type' || (fault === 'twice' && value !== undefined && type !== 'string[]');
      const path = from.replace('[]', '').split('.').slice(1);
      const keys = fault === 'dotted' && path.length > 1 ? [...path.slice(0, -2), path.slice(-2).join('.')] : path;
      if (written === undefined) continue;
      keys.slice(0, -1).reduce((parent, key) => Object.assign(parent, { [key]: parent[key] ?? {} })[key], json)[
        keys.at(-1)
      ] = written;
      if (fault === 'repeated-key') decoys.push(keys.at(-1));
    }
  }
  if (json.r && records === 'array') json.r = [json.r];
  if (json.r && records === 'apart') json.r = Object.entries(json.r).map(([key, value]) => ({ [key]: value }));
  const body = decoys.reduce(
    (all, key) => all.replace(`"${key}":`, `"${key}":"decoy","${key}":`),
    JSON.stringify(json),
  );
  return { message: { attributes, body: text ?? body, subject }, headers, malformed };
}
