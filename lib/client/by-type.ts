import { isObject } from '../util/json';
import { quote } from '../util/text';

/** Reads an option that has an entry for each type. In a map, a type such as `constructor` finds nothing inherited. */
export function entriesByType<T>(option: string, given: Readonly<Record<string, T>>): Map<string, T> {
  if (given instanceof Map) throw new TypeError(`${option} is a Map. Give an object, as Object.fromEntries makes it.`);
  if (!isObject(given)) throw new TypeError(`${option} is ${quote(given)}. Give an object whose keys are types.`);
  return new Map(Object.entries<T>(given));
}

/** An entry under a misspelt type would never be used. `known` is empty where any type may occur. */
export function checkKnownTypes(
  option: string,
  entries: ReadonlyMap<string, unknown>,
  known: readonly string[],
  advice: (type: string, known: readonly string[]) => string,
): void {
  const type = known.length > 0 ? [...entries.keys()].find((each) => !known.includes(each)) : undefined;
  if (type === undefined) return;
  throw new TypeError(`${option} has ${quote(type)}, which is not a known type. ${advice(type, known)}`);
}
