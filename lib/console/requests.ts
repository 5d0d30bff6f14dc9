// What the page may ask.

import * as v from 'valibot';

/** SNS allows 256 KiB, and a user may raise that to 1 MiB. */
const text = v.pipe(v.string(), v.maxLength(2 ** 20));
const texts = v.pipe(v.array(text), v.maxLength(1_000, 'Choose 1,000 at most, or choose by type and reason.'));
const time = v.pipe(
  v.string(),
  v.isoTimestamp(),
  v.transform((given) => new Date(given).toISOString()),
);
const name = v.pipe(text, v.nonEmpty());
const router = { router: name };

const browsable = v.variant('kind', [
  v.strictObject({ kind: v.picklist(['unmatched', 'fallback']) }),
  v.strictObject({ kind: v.literal('destination'), name }),
]);
const source = v.union([browsable, v.strictObject({ kind: v.literal('retired') })]);
// An empty list would choose every message.
const some = v.optional(v.pipe(texts, v.nonEmpty()));
const choice = { type: some, reason: some, id: some };

const repair = v.variant('command', [
  v.strictObject({
    command: v.literal('redrive'),
    source,
    ...choice,
    to: v.optional(name),
    retype: v.optional(v.boolean()),
    set: some,
  }),
  v.strictObject({ command: v.literal('discard'), source, ...choice }),
  v.strictObject({
    command: v.literal('replay'),
    destination: name,
    since: time,
    until: time,
    type: some,
    id: some,
    reprocess: v.optional(v.boolean()),
    resume: v.optional(name),
  }),
]);

const REQUESTS = {
  session: v.strictObject({}),
  overview: v.strictObject(router),
  traffic: v.strictObject({
    ...router,
    hours: v.pipe(v.number(), v.minValue(1), v.maxValue(720)),
    type: v.optional(text),
    receiver: v.optional(name),
  }),
  explain: v.strictObject({ ...router, headers: texts, body: v.optional(text), subject: v.optional(text) }),
  reading: v.strictObject({ ...router, source: browsable, start: v.boolean() }),
  message: v.strictObject({ job: name, index: v.pipe(v.number(), v.integer()) }),
  trace: v.strictObject({ ...router, id: name, since: v.optional(time), start: v.boolean() }),
  stop: v.strictObject({ job: name }),
  repairs: v.strictObject(router),
  propose: v.strictObject({ ...router, repair }),
  repair: v.strictObject({ id: name }),
  confirm: v.strictObject({ id: name, rate: v.optional(v.pipe(v.number(), v.minValue(0.01), v.maxValue(999_999))) }),
};

export type Requests = { readonly [Name in keyof typeof REQUESTS]: v.InferOutput<(typeof REQUESTS)[Name]> };
export type RepairRequest = Requests['propose']['repair'];
export type Browsable = Requests['reading']['source'];

export function isRequestName(name: string): name is keyof Requests {
  return Object.hasOwn(REQUESTS, name);
}

export function parseRequest<Name extends keyof Requests>(name: Name, input: unknown): Requests[Name] {
  const { success, output, issues } = v.safeParse(REQUESTS[name], input);
  if (success) return output as Requests[Name];
  throw new Error(`The request's ${v.getDotPath(issues[0]) ?? 'body'} is wrong. ${issues[0].message.slice(0, 200)}`);
}
