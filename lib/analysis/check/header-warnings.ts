// Headers and literals that are valid, but that no message is likely to have.

import { type Field, leavesOf, type Table } from '../../routes/table';
import { quote } from '../../util/text';

export interface HeaderWarning {
  readonly header: string;
  readonly route?: string;
  /** What happens, and the fix. */
  readonly warning: string;
}

export function headerWarningsOf(table: Table): HeaderWarning[] {
  return table.headers.flatMap((field) => [...misplacedPath(field), ...unencodedKeys(field, table)]);
}

function misplacedPath({ name, source }: Field): HeaderWarning[] {
  if (source.kind !== 'attribute' || !name.startsWith('body.')) return [];
  const warning = `${quote(name)} is read from an attribute of that name. To read the body, declare it with from: ${quote(name)}.`;
  return [{ header: name, warning }];
}

function unencodedKeys({ name: header, source }: Field, { rules }: Table): HeaderWarning[] {
  if (source.kind !== 'body' || source.path.slice(-3).join('.') !== 's3.object.key') return [];
  return rules.flatMap(({ name: route, clauses }) => {
    const literals = clauses
      .flatMap((clause) => clause.get(header) ?? [])
      .flatMap(leavesOf)
      .flatMap((leaf) =>
        leaf.op === 'in' ? leaf.values.map(String) : 'text' in leaf && leaf.op !== 'regex' ? leaf.text : [],
      );
    return [...new Set(literals)]
      .filter((literal) => encodeKey(literal) !== literal)
      .map((literal) => ({
        header,
        route,
        warning: `Route ${quote(route)} compares ${header} with ${quote(literal)}, but S3 encodes keys in its events. Write ${quote(encodeKey(literal))}.`,
      }));
  });
}

/** As a form is encoded, but for slashes. A plus or an escape is taken to be encoded already. */
function encodeKey(key: string): string {
  return key.replace(/%(?![\dA-F]{2})|[^%+/]+/gi, (text) => String(new URLSearchParams({ '': text })).slice(1));
}
