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
