import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, quote } from '../../util/text';

/** Before each value, its length. */
const LENGTH_BYTES = 4;

/**
 * JSON values in a temporary file that only its owner may read. It loses its name as soon as it is open, so no message
 * stays on the disk however the process ends.
 */
export class ScratchFile {
  size = 0;
  private readonly descriptor = writing(() => {
    const path = join(tmpdir(), `sns-router-${randomUUID()}`);
    const descriptor = openSync(path, 'ax+', 0o600);
    unlinkSync(path);
    return descriptor;
  });

  append(...values: readonly object[]): void {
    const bytes = Buffer.concat(
      values.flatMap((value) => {
        const [length, text] = [Buffer.alloc(LENGTH_BYTES), Buffer.from(JSON.stringify(value))];
        length.writeUInt32BE(text.length);
        return [length, text];
      }),
    );
    writing(() => appendFileSync(this.descriptor, bytes));
    this.size += bytes.length;
  }

  /** The value that starts here, and where the next one does. */
  read<T>(offset: number): [value: T, next: number] {
    const length = this.bytesAt(offset, LENGTH_BYTES).readUInt32BE();
    return [JSON.parse(this.bytesAt(offset + LENGTH_BYTES, length).toString()), offset + LENGTH_BYTES + length];
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private bytesAt(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.descriptor, bytes, 0, length, offset));
  }
}

function writing<T>(write: () => T): T {
  try {
    return write();
  } catch (cause) {
    throw new Error(
      `The archive's objects overlap too much to be sorted in memory, and ${quote(tmpdir())} cannot be written (${messageOf(cause)}). Set TMPDIR to a folder with room, or choose a shorter time.`,
      { cause },
    );
  }
}
