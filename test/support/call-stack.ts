/**
 * Calls `work` with a quarter of the call stack left. The size of a frame depends on the machine and on what V8 has
 * compiled, so a recursion that needs most of the stack here overflows it elsewhere.
 */
export function onShortStack<T>(work: () => T): T {
  let deepest = 0;
  const descend = (depth: number): { result: T } | undefined => {
    deepest = depth;
    let below: { result: T } | undefined;
    try {
      below = descend(depth + 1);
    } catch (error) {
      if (depth < deepest * 0.75) throw error;
    }
    return below ?? (depth < deepest * 0.75 ? { result: work() } : undefined);
  };
  return descend(0).result;
}
