/** Like `map`, with so many at a time. After a failure it starts no more, and throws once those under way have ended. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  concurrency: number,
  run: (item: T, at: number) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  const waiting = items.entries();
  const work = async (): Promise<void> => {
    for (const [at, item] of waiting) {
      if (failures.length > 0) return;
      results[at] = await run(item, at);
    }
  };
  await Promise.all(
    Array.from({ length: Math.min(concurrency, items.length) }, () => work().catch((error) => failures.push(error))),
  );
  if (failures.length > 0) throw failures[0];
  return results;
}
