import { unwatchFile, watchFile } from 'node:fs';
import { sourcesOf } from '../../routes/routes-file';
import { printError } from '../terminal/output';

/** Calls `update`, one call at a time, when a table or a file that it imports is saved. Returns how to stop. */
export function watchTable(reference: string, update: () => Promise<void>): () => void {
  const watched = new Set<string>();
  let updates = Promise.resolve();
  const failed = (error: Error): void => printError(`${error.message}\nThe previous routes are still in force.`);
  const changed = (): void => {
    updates = updates.then(watch).then(update).catch(failed);
  };
  function watch(): void {
    for (const source of sourcesOf(reference)) {
      // By polling, as editors that save by renaming a new file over the old one end a file system watch.
      if (!watched.has(source)) watchFile(source, { interval: 200 }, changed);
      watched.add(source);
    }
  }
  watch();
  return () => {
    for (const source of watched) unwatchFile(source);
  };
}
