/** Deeper than any valid input. What lies below is left as it is, for validation to refuse. */
const MAX_DEPTH = 64;

/** A deep, frozen copy of arrays and objects, with their keys in order. Functions and built-in objects are shared. */
export function frozenCopy<T>(root: T): T {
  // With these, shared parts are copied once, and a cycle costs no more than its depth.
  const copies = new Map<object, object>();
  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return value;
    if (!Array.isArray(value) && Object.prototype.toString.call(value) !== '[object Object]') return value;
    if (!copies.has(value)) {
      const made = Array.isArray(value)
        ? value.map((each) => copy(each, depth + 1))
        : Object.setPrototypeOf(
            Object.fromEntries(Object.entries(value).map(([key, each]) => [key, copy(each, depth + 1)])),
            Object.getPrototypeOf(value),
          );
      copies.set(value, Object.freeze(made));
    }
    return copies.get(value);
  };
  return copy(root, 0) as T;
}
