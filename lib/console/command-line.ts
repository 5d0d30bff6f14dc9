// The command that does what the page does. Both are given the same flags, so they cannot differ.

import { printable, shellWord } from '../util/text';
import type { RepairRequest } from './requests';

type Flags = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

interface RepairFlags extends Pick<RepairRequest, 'type' | 'id'> {
  readonly destination?: string;
  readonly retired?: boolean;
  readonly fallback?: boolean;
}

export function flagsOf(request: RepairRequest): RepairFlags & Flags {
  if (request.command === 'replay') {
    const { command, ...flags } = request;
    return flags;
  }
  const { command, source, ...flags } = request;
  if (source.kind === 'destination') return { destination: source.name, ...flags };
  // A redrive reads the fallback's dead letters with the unmatched queue.
  return {
    retired: source.kind === 'retired',
    fallback: source.kind === 'fallback' && command === 'discard',
    ...flags,
  };
}

export function commandLine(command: string, operands: readonly string[], flags: Flags): string {
  const words = Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined || typeof value === 'boolean') return value ? `--${name}` : [];
    return [value].flat().map((each) => `--${name} ${word(String(each))}`);
  });
  return ['npx sns-router', command, ...operands.map(word), ...words].join(' ');
}

/** A control character is written as the shell's escape, so that to paste it cannot act on the terminal. */
function word(text: string): string {
  return printable(text) === text ? shellWord(text) : `$'${printable(text.replace(/['\\]/g, '\\$&'))}'`;
}
