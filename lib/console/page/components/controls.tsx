import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { number } from '../data/format';
import { usePlace } from '../data/place';

const PAGE = 50;

/** Its text is a parameter of the URL. Typing adds nothing to the history. */
export function Search({ label }: { readonly label: string }): VNode {
  const { params, hrefWith, go } = usePlace();
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={params.search ?? ''}
      onInput={({ currentTarget }) => go(hrefWith({ search: currentTarget.value || undefined }), { replace: true })}
    />
  );
}

/** Sets one parameter of the URL. The first option is the default. */
export function Segments(props: {
  readonly label: string;
  readonly param: string;
  readonly options: readonly (readonly [value: string, label: string])[];
}): VNode {
  const { params, hrefWith } = usePlace();
  const { label, param, options } = props;
  const [current] = options.find(([value]) => value === params[param]) ?? options[0] ?? [];
  return (
    <nav class="segments" aria-label={label}>
      {options.map(([value, text], at) => (
        <Link
          key={value}
          href={hrefWith({ [param]: at === 0 ? undefined : value })}
          aria-current={value === current ? 'true' : undefined}
        >
          {text}
        </Link>
      ))}
    </nav>
  );
}

export function RangePicker(): VNode {
  return (
    <Segments
      label="Range"
      param="range"
      options={[
        ['24h', '24 hours'],
        ['7d', '7 days'],
        ['30d', '30 days'],
      ]}
    />
  );
}

export function CommandLine({ line }: { readonly line: string }): VNode {
  const [copied, setCopied] = useState<string>();
  return (
    <div class="command">
      <code>{line}</code>
      <button type="button" onClick={() => navigator.clipboard.writeText(line).then(() => setCopied(line))}>
        {copied === line ? 'Copied' : 'Copy'}
      </button>
    </div>
  );
}

export interface Column<Row> {
  readonly title: string;
  /** `minor` is hidden in a narrow window. */
  readonly class?: 'number' | 'time' | 'minor' | 'minor time' | 'minor number' | 'tick';
  cell(row: Row): ComponentChildren;
}

/** It shows a page of rows at a time. */
export function Table<Row>({
  rows,
  columns,
  page = PAGE,
}: {
  readonly rows: readonly Row[];
  readonly columns: readonly Column<Row>[];
  readonly page?: number;
}): VNode {
  const [shown, setShown] = useState(page);
  return (
    <>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" class={column.class}>
                <span>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, at) => (
            <tr key={at}>
              {columns.map((column) => (
                <td key={column.title} class={column.class}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + 4 * PAGE)}>
          Show more ({number(rows.length - shown)} left)
        </button>
      )}
    </>
  );
}

export function Facts({
  rows,
}: {
  readonly rows: readonly (readonly [name: string, value: ComponentChildren])[];
}): VNode {
  return (
    <dl>
      {rows
        .filter(([, value]) => value !== undefined && value !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd class="name">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** A form that is handled here, as the page's policy lets none be sent. */
export function Form({
  onSubmit,
  children,
  class: name,
}: {
  onSubmit(values: FormData): void;
  readonly children: ComponentChildren;
  readonly class: string;
}): VNode {
  return (
    <form
      class={name}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(new FormData(event.currentTarget));
      }}
    >
      {children}
    </form>
  );
}

/** `undefined` for a field that is empty. */
export function textOf(values: FormData, name: string): string | undefined {
  return String(values.get(name) ?? '') || undefined;
}

export function linesOf(text = ''): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== '');
}
