// The id that `replay --reprocess` gives a message. It names the run, so that a consumer which goes by an id of its
// own can tell the message from the one that it has handled. The ids of its parts start the same way.

const RUN = /^reprocess-[0-9a-f]{12}(?=-)/;

/** `run` is 12 hexadecimal digits. */
export function reprocessedId(run: string, unique: string): string {
  return `reprocess-${run}-${unique}`;
}

/** What all ids of one run have in common. `undefined` for any other id. */
export function reprocessRunOf(id: string): string | undefined {
  return RUN.exec(id)?.[0];
}
