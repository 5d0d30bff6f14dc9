// A table's headers in the manifest. `headers` holds the kinds that the first release knows, and `declarations` the rest.

import { readHeaderList } from '../routes/read-table';
import { attributeField, type Field, typeName } from '../routes/table';
import type { Manifest } from './directory';

type ManifestHeaders = Pick<Manifest, 'headers' | 'declarations'>;

export function writeManifestHeaders(fields: readonly Field[]): ManifestHeaders {
  const isPlain = ({ source, list }: Field): boolean => source.kind === 'attribute' && !list;
  const others = fields.filter((field) => !isPlain(field));
  return {
    headers: Object.fromEntries(fields.filter(isPlain).map(({ name, type }) => [name, type])),
    ...(others.length > 0 && {
      declarations: Object.fromEntries(others.map((field) => [field.name, declarationOf(field)])),
    }),
  };
}

/** They have no known values. */
export function readManifestHeaders({ headers, declarations = {} }: ManifestHeaders): Field[] {
  return [
    ...Object.entries(headers).map(([name, type]) => attributeField(name, type)),
    ...readHeaderList(declarations),
  ];
}

function declarationOf(field: Field): NonNullable<Manifest['declarations']>[string] {
  const [{ source }, type] = [field, typeName(field)];
  if (source.kind === 'attribute') return { type };
  return { type, from: source.kind === 'body' ? `body.${source.path.join('.')}` : 'subject' };
}
