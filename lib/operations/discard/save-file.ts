// The file that `discard` writes. It is only ever added to, and `add` resolves only once the lines are on the disk.

import { type FileHandle, open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { MESSAGE_FILE_LIMITS, startsAsSaved } from '../../formats/saved-message';
import { isObject, tryParseJson } from '../../util/json';
import { messageOf, quote } from '../../util/text';

const OWNER_ONLY = 0o600;
const FULL = 'it would be larger than publish reads';

export class SaveFile {
  private written: Promise<void> = Promise.resolve();

  private constructor(
    private readonly path: string,
    private readonly handle: FileHandle,
    private bytes: number,
    private lines: number,
  ) {}

  static async open(path: string): Promise<SaveFile> {
    let handle: FileHandle | undefined;
    try {
      const found = await stat(path).catch(() => undefined);
      if (path === '-' || (found && !found.isFile())) throw new Error('it is not a regular file');
      if (found && found.size >= MESSAGE_FILE_LIMITS.bytes) throw new Error(FULL);
      handle = await open(path, 'a+', OWNER_ONLY);
      const earlier = await handle.readFile('utf8');
      const lines = earlier.split('\n').filter((line) => line.trim() !== '');
      if (![...lines.slice(0, 2), ...lines.slice(-1)].every(isMessage))
        throw new Error('it holds something other than messages');
      await handle.chmod(OWNER_ONLY);
      // A line that a killed run left unfinished must not swallow the next.
      if (earlier !== '' && !earlier.endsWith('\n')) await handle.appendFile('\n');
      await syncFolder(dirname(path));
      return new SaveFile(path, handle, (await handle.stat()).size, lines.length);
    } catch (cause) {
      await handle?.close();
      throw failure(path, cause);
    }
  }

  /** After one failure every call fails, as the file may end in part of a line. */
  add(lines: readonly string[]): Promise<void> {
    const text = lines.join('');
    this.written = this.written.then(async () => {
      try {
        this.bytes += text.length;
        this.lines += lines.length;
        if (this.bytes > MESSAGE_FILE_LIMITS.bytes || this.lines > MESSAGE_FILE_LIMITS.messages) throw new Error(FULL);
        await this.handle.appendFile(text);
        await this.handle.sync();
      } catch (cause) {
        throw failure(this.path, cause);
      }
    });
    return this.written;
  }

  close(): Promise<void> {
    return this.handle.close();
  }
}

function isMessage(line: string): boolean {
  const value = tryParseJson(line.trim());
  return isObject(value) ? 'body' in value : startsAsSaved(line);
}

/** A new file is found after a crash only if its folder is flushed too. Windows cannot open a folder, nor needs to. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

function failure(path: string, cause: unknown): Error {
  return new Error(
    `Cannot save to ${quote(path)}: ${messageOf(cause)}. What is not saved is not deleted. Give --save another file.`,
    { cause },
  );
}
