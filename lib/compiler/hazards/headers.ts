// Headers and literals that are valid, but that no message is likely to have.

import { type Field, leavesOf, type Rule, type Table } from '../../routes/table';
import { quote } from '../../util/text';

export interface HeaderWarning {
  readonly header: string;
  readonly route?: string;
  /** What happens, and the fix. */
  readonly warning: string;
  /** No event of S3 has the literal. */
  readonly certain: boolean;
}

/** Encoders differ on these, and a `%` may begin an escape that a prefix cuts short. */
const DOUBTFUL = /[%~!'()]/g;

export function headerWarningsOf(table: Table): HeaderWarning[] {
  return table.headers.flatMap((field) => [...misplacedPath(field), ...unencodedKeys(field, table)]);
}

function misplacedPath({ name, source }: Field): HeaderWarning[] {
  if (source.kind !== 'attribute' || !name.startsWith('body.')) return [];
  const warning = `${quote(name)} is read from an attribute of that name. To read the body, declare it with from: ${quote(name)}.`;
  return [{ header: name, warning, certain: false }];
}

function unencodedKeys({ name: header, source }: Field, { rules }: Table): HeaderWarning[] {
  if (source.kind !== 'body' || source.path.slice(-3).join('.') !== 's3.object.key') return [];
  const literalsOf = ({ clauses }: Rule): string[] =>
    clauses
      .flatMap((clause) => clause.get(header) ?? [])
      .flatMap(leavesOf)
      .flatMap((leaf) =>
        leaf.op === 'in' ? leaf.values.map(String) : 'text' in leaf && leaf.op !== 'regex' ? leaf.text : [],
      );
  // A table that has both spellings may have another producer too.
  const all = new Set(rules.flatMap(literalsOf));
  const isFromS3 = source.path.join('.') === 'Records.s3.object.key';
  return rules.flatMap((rule) =>
    [...new Set(literalsOf(rule))].flatMap((literal) => {
      const [encoded, sure] = [encodeKey(literal), literal.replace(DOUBTFUL, '')];
      if (all.has(encoded)) return [];
      const warning = `Route ${quote(rule.name)} compares ${header} with ${quote(literal)}, but S3 encodes keys in its events. Write ${quote(encoded)}.`;
      return { header, route: rule.name, warning, certain: isFromS3 && encodeKey(sure) !== sure };
    }),
  );
}

/** As a form is encoded, but for slashes. A plus or an escape is taken to be encoded already. */
function encodeKey(key: string): string {
  return key.replace(/%(?![\dA-F]{2})|[^%+/]+/gi, (text) => String(new URLSearchParams({ '': text })).slice(1));
}
