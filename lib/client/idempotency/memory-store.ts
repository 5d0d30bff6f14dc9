import Denque from 'denque';
import { checkInteger } from '../../util/check-integer';
import { type IdempotencyStore, keepMillis, type StoreOptions, scopeOf } from './store';

export interface MemoryStoreOptions extends StoreOptions {
  /**
   * Past this many completed ids, the oldest is forgotten.
   * @default 100000
   */
  readonly maxEntries?: number;
}

interface Entry {
  readonly owner: string;
  readonly until: number;
  readonly result?: string | undefined;
}

interface Completion extends Entry {
  readonly key: string;
}

/** For one process: it forgets everything when that ends. */
export function memoryStore(options: MemoryStoreOptions = {}): IdempotencyStore {
  const keep = keepMillis(options);
  const maxEntries = checkInteger('maxEntries', options.maxEntries ?? 100_000, 1, 10_000_000);
  // Kept apart, so that a flood of completions never evicts a claim.
  const running = new Map<string, Entry>();
  const done = new Map<string, Completion>();
  // Oldest first. A Map's own order will not do: a new iterator steps over every deleted entry, and one that is kept
  // pins every table that the Map has outgrown.
  const completions = new Denque<Completion>();
  const live = (entry: Entry | undefined): entry is Entry => entry !== undefined && entry.until > Date.now();
  const evict = (): void => {
    while (completions.length > 0 && (done.size > maxEntries || !live(completions.peekFront()))) {
      const oldest = completions.shift() as Completion;
      if (done.get(oldest.key) === oldest) done.delete(oldest.key);
    }
  };

  return {
    scope: scopeOf(options),
    async claim(key, owner, until) {
      const [finished, holder] = [done.get(key), running.get(key)];
      if (live(finished)) return { state: 'done', result: finished.result };
      if (live(holder) && holder.owner !== owner) return { state: 'busy' };
      done.delete(key);
      running.set(key, { owner, until });
      return { state: 'claimed' };
    },
    async renew(key, owner, until) {
      if (running.get(key)?.owner !== owner) return false;
      running.set(key, { owner, until });
      return true;
    },
    async complete(key, owner, result) {
      if (((running.get(key) ?? done.get(key))?.owner ?? owner) !== owner) return false;
      running.delete(key);
      const completion = { key, owner, until: Date.now() + keep, result };
      done.set(key, completion);
      completions.push(completion);
      evict();
      return true;
    },
    async release(key, owner) {
      if (running.get(key)?.owner === owner) running.delete(key);
    },
  };
}
