// Who gets each type.

import type { VNode } from 'preact';
import { Link } from 'wouter-preact';
import type { Traffic } from '../../../operations/traffic/traffic';
import { Facts, Search, Segments, Table } from '../components/controls';
import { Card, Empty } from '../components/states';
import { includes, NO_TYPE, number, time, typeName } from '../data/format';
import { usePlace } from '../data/place';
import { Hours } from './hours';
import { Few, ReceiverLink, TrafficView, TypeLink } from './shared';

type Row = Traffic['types'][number];

export function TypesView(): VNode {
  const { type } = usePlace().params;
  if (type === undefined) return <TrafficView title="Types">{(traffic) => <Types traffic={traffic} />}</TrafficView>;
  return (
    <TrafficView title={typeName(type)} only={{ type }}>
      {(traffic) => <OneType traffic={traffic} type={type} />}
    </TrafficView>
  );
}

/** A tap or a subscriber with no filter may have a copy of a message that is parked. */
function isUntaken({ count, parked, dropped }: Row): boolean {
  return parked + dropped >= count;
}

function Types({ traffic: { types } }: { readonly traffic: Traffic }): VNode {
  const { show, search } = usePlace().params;
  const untaken = types.filter(isUntaken);
  const parked = types.filter((type) => type.parked > 0);
  const rows = (show === 'untaken' ? untaken : show === 'parked' ? parked : types).filter(({ type }) =>
    includes(typeName(type), search),
  );
  const none =
    types.length === 0
      ? 'No message was counted in this time.'
      : search
        ? 'No type has such a name.'
        : 'There is no such type in this time.';
  return (
    <Card>
      <div class="heading">
        <Segments
          label="Show"
          param="show"
          options={[
            ['all', `All (${number(types.length)})`],
            ['untaken', `Nobody takes (${number(untaken.length)})`],
            ['parked', `Parked (${number(parked.length)})`],
          ]}
        />
        <Search label="Search types" />
      </div>
      {rows.length === 0 ? (
        <Empty>{none}</Empty>
      ) : (
        <Table
          rows={rows}
          columns={[
            { title: 'Type', cell: ({ type }) => <TypeLink type={type} /> },
            { title: 'Messages', class: 'number', cell: ({ count }) => number(count) },
            {
              title: 'Goes to',
              cell: ({ to, parked, dropped }) => (
                <span class="few">
                  {parked > 0 && <span class="badge bad">{number(parked)} parked</span>}
                  {dropped > 0 && <span class="badge">{number(dropped)} dropped</span>}
                  <Few items={Object.keys(to).map((name) => <ReceiverLink key={name} name={name} />)} />
                </span>
              ),
            },
            { title: 'Last seen', class: 'minor time', cell: ({ lastSeen }) => time(lastSeen) },
          ]}
        />
      )}
    </Card>
  );
}

function OneType({ traffic, type }: { readonly traffic: Traffic; readonly type: string }): VNode {
  const { href, router } = usePlace();
  const [row] = traffic.types;
  if (!row)
    return (
      <Card>
        <Empty>No message of this type was counted in this time.</Empty>
      </Card>
    );
  const receivers = Object.entries(row.to).sort(([, a], [, b]) => b - a);
  const headers = type === NO_TYPE ? '' : `${router.typeHeader}=${type}`;
  return (
    <>
      <Card
        title="Messages by hour"
        tools={
          <Link href={href('/try')} state={{ headers }}>
            Try such a message
          </Link>
        }
      >
        <Facts
          rows={[
            ['Messages', number(row.count)],
            ['Last seen', time(row.lastSeen)],
            [
              'Parked',
              row.parked > 0 && (
                <Link key="parked" href={href('/parked', { search: type })}>
                  {number(row.parked)}
                </Link>
              ),
            ],
            ['Dropped', row.dropped > 0 && number(row.dropped)],
          ]}
        />
        <Hours traffic={traffic} />
      </Card>
      <Card title="Who gets it">
        {receivers.length === 0 ? (
          <Empty>Nobody got one in this time.</Empty>
        ) : (
          <Table
            rows={receivers}
            columns={[
              { title: 'Receiver', cell: ([name]) => <ReceiverLink name={name} /> },
              { title: 'Messages', class: 'number', cell: ([, messages]) => number(messages) },
            ]}
          />
        )}
      </Card>
    </>
  );
}
