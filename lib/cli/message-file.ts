// Reads a JSON Lines file of messages for `publish`.

import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Draft, Entry } from '../client/publish/entry';
import { startSlip } from '../client/publish/slip';
import type { NumberedEntry } from '../operations/publish';
import { exactNumber } from '../routes/attributes';
import { isObject } from '../util/json';
import { parseJson } from '../util/parse-json';
import { suggestion } from '../util/suggestion';
import { quote } from '../util/text';
import { context } from './context';

const KEYS = ['headers', 'body', 'id', 'groupId', 'attributes', 'slip'];
const MAX_BYTES = 128 * 2 ** 20;
const MAX_MESSAGES = 500_000;
const MAX_PROBLEMS = 20;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;

export async function readText(file: string): Promise<string> {
  if (file !== '-' && !(await stat(file).catch(() => undefined))?.isFile()) {
    throw new Error(`There is no file ${quote(file)}. Give a JSON Lines file, or - for standard input.`);
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of file === '-' ? context().stdin : createReadStream(file)) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error(`${nameOf(file)} is over 128 MiB. Split it.`);
    chunks.push(chunk);
  }
  try {
    // The decoder drops a byte order mark.
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Error(`${nameOf(file)} is not UTF-8. Save it in that encoding.`);
  }
}

/** Throws if any line is bad, and names it. */
export function parseMessages(text: string, file: string, toEntry: (draft: Draft) => Entry): NumberedEntry[] {
  const entries: NumberedEntry[] = [];
  const problems: string[] = [];
  const lines = new Map<string, number>();
  for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
    if (line.trim() === '') continue;
    if (entries.length === MAX_MESSAGES)
      throw new Error(`${nameOf(file)} has over ${MAX_MESSAGES} messages. Split it.`);
    try {
      const entry = toEntry(parseLine(line, at + 1));
      // A FIFO topic would discard it and report success.
      if (entry.request.MessageDeduplicationId && lines.has(entry.id)) {
        throw new Error(`Its id is that of line ${lines.get(entry.id)}. On a FIFO topic, give each its own.`);
      }
      lines.set(entry.id, at + 1);
      entries.push({ line: at + 1, entry });
    } catch (error) {
      if (problems.push(`  line ${at + 1}: ${(error as Error).message}`) === MAX_PROBLEMS) break;
    }
  }
  if (problems.length > 0) {
    const which = problems.length === MAX_PROBLEMS ? `bad lines, the first ${MAX_PROBLEMS} of them` : 'bad lines';
    throw new Error(`Nothing was sent. ${nameOf(file)} has ${which}:\n${problems.join('\n')}`);
  }
  if (entries.length === 0) throw new Error(`${nameOf(file)} holds no message. Check what wrote it.`);
  return entries;
}

function parseLine(line: string, lineNumber: number): Draft {
  const example = 'Write each message on one line, as {"headers":{"type":"order.placed"},"body":{}}.';
  let value: unknown;
  try {
    value = parseJson(line, lineNumber);
  } catch (error) {
    throw new Error(`It is not JSON (${(error as Error).message}). ${example}`);
  }
  if (!isObject(value)) throw new Error(`It is not an object. ${example}`);
  const unknown = Object.keys(value).find((key) => !KEYS.includes(key));
  if (unknown !== undefined)
    throw new Error(`${quote(unknown)} is not part of a message. ${suggestion(unknown, KEYS)}`);
  const { headers = {}, attributes = {} } = value;
  if (!isObject(headers) || !isObject(attributes)) throw new Error(`headers and attributes are objects. ${example}`);
  for (const [, number] of line.matchAll(STRING_OR_NUMBER)) {
    if (number !== undefined && exactNumber(number) === undefined) {
      throw new Error(`A double would change the number ${quote(number)}. Write it, or the whole body, as a string.`);
    }
  }
  const slip = value.slip === undefined ? undefined : startSlip(value.slip, undefined);
  return { ...value, slip, headers, body: value.body };
}

function nameOf(file: string): string {
  return file === '-' ? 'Standard input' : file;
}
