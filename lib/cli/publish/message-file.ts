// Reads a JSON Lines file of messages for `publish`.

import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { type Draft, entryMaker, type TopicRules } from '../../client/publish/entry';
import { startSlip } from '../../client/publish/slip';
import { MESSAGE_FILE_LIMITS, readSaved, startsAsSaved } from '../../formats/saved-message';
import { type NumberedEntry, savedEntry } from '../../operations/publish/publish';
import { exactNumber } from '../../routes/attributes';
import { isObject, tryParseJson } from '../../util/json';
import { parseJson } from '../../util/parse-json';
import { suggestion } from '../../util/suggestion';
import { inLine, quote } from '../../util/text';
import { context } from '../terminal/context';
import { printError } from '../terminal/output';

const KEYS = ['headers', 'body', 'id', 'groupId', 'attributes', 'slip'];
const { bytes: MAX_BYTES, messages: MAX_MESSAGES } = MESSAGE_FILE_LIMITS;
const MAX_PROBLEMS = 20;
const EXAMPLE = 'Write each message on one line, as {"headers":{"type":"order.placed"},"body":{}}.';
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
export function parseMessages(text: string, file: string, rules: TopicRules): NumberedEntry[] {
  const toEntry = entryMaker(rules);
  const entries: NumberedEntry[] = [];
  const problems: string[] = [];
  const lines = new Map<string, number>();
  const saved = new Set<string>();
  const torn: number[] = [];
  const holdsSaved = text.includes('"discarded"');
  for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
    if (line.trim() === '') continue;
    // Its message was not deleted, so it is still in its queue or on a later line.
    if (holdsSaved && startsAsSaved(line) && isCutShort(line)) {
      torn.push(at + 1);
      continue;
    }
    if (entries.length === MAX_MESSAGES)
      throw new Error(`${nameOf(file)} has over ${MAX_MESSAGES} messages. Split it.`);
    try {
      const value = parseLine(line, at + 1);
      if ('discarded' in value) {
        const { entry, key } = savedEntry(readSaved(value), rules);
        // A run that was killed before it deleted a message leaves it for the next to save again.
        if (!saved.has(key)) entries.push({ line: at + 1, entry });
        saved.add(key);
        continue;
      }
      const entry = toEntry(draftOf(value, line));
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
  if (torn.length > 0)
    printError(`warning: Left out what a stopped discard wrote only in part: line ${inLine(torn.map(String))}.`);
  if (entries.length === 0) throw new Error(`${nameOf(file)} holds no message. Check what wrote it.`);
  return entries;
}

/** A saved line ends with its body. One that does, and is not JSON, was spoiled by an edit. */
function isCutShort(line: string): boolean {
  const body = line.indexOf('"body":"');
  return tryParseJson(line) === undefined && !(body >= 0 && /[^\\]"}\s*$/.test(line.slice(body + '"body":'.length)));
}

function parseLine(line: string, lineNumber: number): Readonly<Record<string, unknown>> {
  let value: unknown;
  try {
    value = parseJson(line, lineNumber);
  } catch (error) {
    throw new Error(`It is not JSON (${(error as Error).message}). ${EXAMPLE}`);
  }
  if (!isObject(value)) throw new Error(`It is not an object. ${EXAMPLE}`);
  return value;
}

function draftOf(value: Readonly<Record<string, unknown>>, line: string): Draft {
  const unknown = Object.keys(value).find((key) => !KEYS.includes(key));
  if (unknown !== undefined)
    throw new Error(`${quote(unknown)} is not part of a message. ${suggestion(unknown, KEYS)}`);
  const { headers = {}, attributes = {} } = value;
  if (!isObject(headers) || !isObject(attributes)) throw new Error(`headers and attributes are objects. ${EXAMPLE}`);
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
