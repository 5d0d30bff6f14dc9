// A reading's messages by type and reason, with ticks to choose them for a repair.

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { NO_REASON } from '../../../operations/reasons';
import { printable } from '../../../util/text';
import type { ListedMessage, Reading } from '../../reading';
import type { Browsable } from '../../requests';
import { type Column, Search, Table } from '../components/controls';
import { Empty } from '../components/states';
import { count, includes, number, time, typeName } from '../data/format';
import { usePlace } from '../data/place';
import { paramsOf } from '../data/sources';
import { RepairActions } from '../repairs/actions';
import { choiceOf, countOf, type Group, type Ticked } from './selection';

interface Props {
  readonly job: string;
  readonly reading: Reading;
  readonly source: Browsable;
}

const PAGE = 50;

export function Groups({ job, reading, source }: Props): VNode {
  const { groups, total } = reading;
  const { params, allowRepairs, href, hrefWith } = usePlace();
  const [ticked, setTicked] = useState<Ticked>(new Map());
  const [shown, setShown] = useState(PAGE);
  const { search } = params;
  const hasWords = ({ type, reason }: Group): boolean => includes(`${typeName(type)} ${reason}`, search);
  const listedOf = (group: Group): readonly ListedMessage[] =>
    hasWords(group) ? group.messages : group.messages.filter(({ id }) => includes(id, search));
  const found = groups.filter((group) => hasWords(group) || listedOf(group).length > 0);
  const whole = found.filter(hasWords);

  function tick(some: readonly Group[], ids: ReadonlySet<string> | 'all' | undefined): void {
    const next = new Map(ticked);
    for (const group of some) {
      if (ids === 'all' || ids?.size) next.set(group, ids);
      else next.delete(group);
    }
    setTicked(next);
  }

  function columnsOf(group: Group): Column<ListedMessage>[] {
    const own = ticked.get(group);
    const ids = new Set(own === 'all' ? group.messages.map(({ id }) => id) : own);
    const toggle = (id: string): void => tick([group], ids.delete(id) ? ids : ids.add(id));
    const linkTo = ({ index }: ListedMessage): string =>
      href('/parked/message', { ...paramsOf(source), job, index: String(index) });
    const columns: (Column<ListedMessage> | false)[] = [
      allowRepairs && {
        title: 'Choose',
        class: 'tick',
        cell: ({ id }) => (
          <input type="checkbox" aria-label={`Choose ${id}`} checked={ids.has(id)} onChange={() => toggle(id)} />
        ),
      },
      {
        title: 'Id',
        cell: (message) => (
          <Link class="name" href={linkTo(message)}>
            {printable(message.id)}
          </Link>
        ),
      },
      group.messages.some(({ error }) => error) && {
        title: 'Last error',
        cell: ({ error = '' }) => <span class="name">{printable(error)}</span>,
      },
      { title: 'Sent', class: 'minor time', cell: ({ sentAt }) => time(sentAt) },
    ];
    return columns.filter((column) => column !== false);
  }

  const allTicked = whole.length > 0 && whole.every((group) => ticked.get(group) === 'all');
  return (
    <>
      <div class="heading">
        <label class="inline">
          <input
            type="checkbox"
            hidden={!allowRepairs}
            aria-label="Choose all that are shown"
            checked={allTicked}
            onChange={() => tick(whole, allTicked ? undefined : 'all')}
          />
          {count(total)} in {count(groups.length, 'group')}
        </label>
        <Search label="Search types, reasons and ids" />
      </div>
      {found.length === 0 && <Empty>Nothing that is listed has that in its type, reason or id.</Empty>}
      <ul class="groups">
        {found.slice(0, shown).map((group) => {
          const [key, own, name] = [String(groups.indexOf(group)), ticked.get(group), typeName(group.type)];
          const isOpen = params.open === key || found.length === 1 || !hasWords(group);
          return (
            <li key={key}>
              <div class="group">
                {allowRepairs && (
                  <input
                    type="checkbox"
                    aria-label={`Choose all ${name}, ${group.reason}`}
                    checked={own === 'all'}
                    indeterminate={own !== undefined && own !== 'all'}
                    onChange={() => tick([group], own === 'all' ? undefined : 'all')}
                  />
                )}
                <Link replace class="grow" href={hrefWith({ open: isOpen ? undefined : key })} aria-expanded={isOpen}>
                  <strong class="name">{name}</strong>
                  {group.reason !== NO_REASON && <span class="badge">{printable(group.reason)}</span>}
                  <span class="muted grow name">{printable(group.detail)}</span>
                  <span class="volume">{number(group.count)}</span>
                </Link>
              </div>
              {isOpen && group.messages.length > 0 && (
                <Table rows={listedOf(group)} columns={columnsOf(group)} page={10} />
              )}
              {isOpen && group.messages.length < group.count && (
                <p class="muted">
                  {number(group.messages.length)} of its {count(group.count)} are listed. Trace finds any other by its
                  id.
                </p>
              )}
            </li>
          );
        })}
      </ul>
      {found.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + 4 * PAGE)}>
          Show more ({number(found.length - shown)} left)
        </button>
      )}
      <RepairActions
        source={source}
        choice={ticked.size > 0 ? choiceOf(reading, ticked) : 'Choose messages to repair.'}
        summary={`${count(countOf(ticked))} chosen`}
      />
    </>
  );
}
