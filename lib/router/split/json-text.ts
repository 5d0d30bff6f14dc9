// Finds values in JSON as pieces of its text. Parsing and writing again would change a number such as
// 12345678901234567890. Every function here takes valid JSON with no space around it.

/** The elements of an array, or the keys and values of an object in turn. */
export function childrenOf(json: string): string[] {
  const children: string[] = [];
  let [depth, start] = [0, 1];
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') {
      for (at++; json[at] !== '"'; at++) if (json[at] === '\\') at++;
    } else if (character === '[' || character === '{') depth++;
    else if (character === ']' || character === '}' ? --depth === 0 : depth === 1 && isSeparator(character)) {
      const child = json.slice(start, at).trim();
      if (child) children.push(child);
      start = at + 1;
    }
  }
  return children;
}

function isSeparator(character: string | undefined): boolean {
  return character === ',' || character === ':';
}

/**
 * The values at a path, in order. As for a body header, a list on the way is passed through, and a key with dots equals
 * nesting. It is `undefined` where the path leads through a list of lists, which could cost the square of the size.
 */
export function valuesAt(json: string, path: readonly string[]): string[] | undefined {
  if (path.length === 0) return [json];
  const found: string[][] = [];
  for (const holder of json.startsWith('[') ? childrenOf(json) : [json]) {
    if (holder.startsWith('[')) return undefined;
    const members = membersOf(holder);
    for (let keys = 1; keys <= path.length; keys++) {
      const member = members.get(path.slice(0, keys).join('.'));
      const values = member === undefined ? [] : valuesAt(member, path.slice(keys));
      if (!values) return undefined;
      found.push(values);
    }
  }
  return found.flat();
}

/** Of a repeated key the last counts, as in `JSON.parse`. */
function membersOf(json: string): Map<string, string> {
  const children = json.startsWith('{') ? childrenOf(json) : [];
  const members = new Map<string, string>();
  for (let at = 0; at < children.length; at += 2)
    members.set(JSON.parse(children[at] as string), children[at + 1] as string);
  return members;
}
