// Which types each receiver gets.

import type { VNode } from 'preact';
import { Link } from 'wouter-preact';
import type { Traffic } from '../../../operations/traffic/traffic';
import { printable } from '../../../util/text';
import { Facts, Search, Segments, Table } from '../components/controls';
import { Card, Empty } from '../components/states';
import { includes, number } from '../data/format';
import { usePlace } from '../data/place';
import { DraftLink } from '../repairs/actions';
import { Changes } from './changes';
import { Hours } from './hours';
import { type ReceiverRow, receiverRows } from './receiver-rows';
import { Few, ReceiverLink, TrafficView, TypeLink } from './shared';

export function ReceiversView(): VNode {
  const { name } = usePlace().params;
  if (name === undefined)
    return <TrafficView title="Receivers">{(traffic) => <Receivers traffic={traffic} />}</TrafficView>;
  return (
    <TrafficView title={printable(name)} only={{ receiver: name }}>
      {(traffic) => <OneReceiver traffic={traffic} />}
    </TrafficView>
  );
}

function Receivers({ traffic }: { readonly traffic: Traffic }): VNode {
  const { show, search } = usePlace().params;
  const all = receiverRows(traffic);
  const idle = all.filter(({ name }) => traffic.idle.includes(name));
  const rows = (show === 'idle' ? idle : all).filter(({ name }) => includes(name, search));
  const none =
    all.length === 0
      ? 'The router knows of no receiver yet.'
      : search
        ? 'No receiver has such a name.'
        : 'Every receiver got something.';
  return (
    <Card>
      <div class="heading">
        <Segments
          label="Show"
          param="show"
          options={[
            ['all', `All (${number(all.length)})`],
            ['idle', `Got nothing (${number(idle.length)})`],
          ]}
        />
        <Search label="Search receivers" />
      </div>
      {rows.length === 0 ? (
        <Empty>{none}</Empty>
      ) : (
        <Table
          rows={rows}
          columns={[
            { title: 'Receiver', cell: ({ name }) => <ReceiverLink name={name} /> },
            { title: 'Kind', class: 'minor time', cell: kindText },
            { title: 'Messages', class: 'number', cell: volumeText },
            {
              title: 'Types',
              class: 'minor',
              cell: ({ types }) => <Few items={types.map(([type]) => <TypeLink key={type} type={type} />)} />,
            },
          ]}
        />
      )}
    </Card>
  );
}

function OneReceiver({ traffic }: { readonly traffic: Traffic }): VNode {
  const { href } = usePlace();
  const receiver = receiverRows(traffic)[0] as ReceiverRow;
  const { name, kind, left, types, messages } = receiver;
  const tools = (
    <>
      {kind === 'destination' && !left && <Link href={href('/parked', { destination: name })}>Its dead letters</Link>}
      {!left && <DraftLink draft={{ form: 'replay', destination: name }}>Replay…</DraftLink>}
    </>
  );
  return (
    <>
      <Card title="Messages by hour" tools={tools}>
        <Facts
          rows={[
            ['Kind', kindText(receiver)],
            ['Messages', volumeText(receiver)],
          ]}
        />
        {messages === undefined ? (
          <Empty>The router cannot tell what SNS gives this receiver.</Empty>
        ) : (
          <Hours traffic={traffic} receiver={name} />
        )}
      </Card>
      {types.length > 0 && (
        <Card title="What it gets">
          <Table
            rows={types}
            columns={[
              { title: 'Type', cell: ([type]) => <TypeLink type={type} /> },
              { title: 'Messages', class: 'number', cell: ([, times]) => number(times) },
            ]}
          />
        </Card>
      )}
      {traffic.changes.length > 0 && (
        <Card title="Changes">
          <Changes changes={traffic.changes} />
        </Card>
      )}
    </>
  );
}

function kindText({ kind, left }: ReceiverRow): string {
  return left ? `${kind}, has left` : kind;
}

function volumeText({ messages }: ReceiverRow): string {
  return messages === undefined ? 'not counted' : number(messages);
}
