import { escapeUnit } from './text';

export function isObject(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** JSON in printable ASCII, which every queue, parameter and template keeps as it is. */
export function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]/g, escapeUnit);
}

/** JSON escapes all that SQS forbids but for two characters, which this escapes too. */
export function sqsJson(value: unknown): string | undefined {
  return JSON.stringify(value)?.replace(/[\ufffe\uffff]/g, escapeUnit);
}

/** Returns undefined for text that is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The same text for values that differ only in the order of their keys. */
export function canonicalJson(value: unknown): string {
  const sorted = (object: object): object =>
    Object.fromEntries(Object.entries(object).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify(value, (_, each: unknown) => (isObject(each) ? sorted(each) : each));
}
