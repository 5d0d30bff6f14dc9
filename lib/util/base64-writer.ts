/** A multiple of three, so that pieces can be joined. V8 maps fresh memory for each string over 128 KiB. */
const PIECE_BYTES = 48 * 1024;

/** Gives the base64 of many texts in pieces, through a buffer that is small enough to stay in the CPU's cache. */
export class Base64Writer {
  private readonly pieces: string[] = [];
  private buffer = Buffer.allocUnsafe(PIECE_BYTES);
  private length = 0;

  /** Gives its length in UTF-8. */
  write(text: string): number {
    const most = mostBytesOf(text);
    if (this.length + most > this.buffer.length) {
      const encoded = this.encode(this.length - (this.length % 3));
      const needed = this.length - encoded + most;
      const next = needed > this.buffer.length ? Buffer.allocUnsafe(needed) : this.buffer;
      this.length = this.buffer.copy(next, 0, encoded, this.length);
      this.buffer = next;
    }
    const bytes = this.buffer.write(text, this.length);
    this.length += bytes;
    return bytes;
  }

  end(): string[] {
    this.encode(this.length);
    this.length = 0;
    return this.pieces;
  }

  private encode(end: number): number {
    for (let at = 0; at < end; at += PIECE_BYTES)
      this.pieces.push(this.buffer.toString('base64', at, Math.min(end, at + PIECE_BYTES)));
    return end;
  }
}

/** In UTF-8. Unlike the exact figure, it takes no pass over the text. */
export function mostBytesOf(text: string): number {
  return 3 * text.length;
}
