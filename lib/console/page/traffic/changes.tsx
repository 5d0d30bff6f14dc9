// Who subscribed, left or changed a filter.

import type { VNode } from 'preact';
import type { Traffic } from '../../../operations/traffic/traffic';
import { Table } from '../components/controls';
import { Card, Empty } from '../components/states';
import { time } from '../data/format';
import { ReceiverLink, TrafficView } from './shared';

const CHANGES = {
  subscribed: ['good', 'subscribed'],
  left: ['bad', 'left'],
  'changed-filter': ['warn', 'changed its filter'],
};

export function ChangesView(): VNode {
  return (
    <TrafficView title="Changes to subscriptions">
      {({ changes }) => (
        <Card>
          {changes.length > 0 ? (
            <Changes changes={changes} />
          ) : (
            <Empty>Nobody subscribed, left or changed a filter in this time.</Empty>
          )}
        </Card>
      )}
    </TrafficView>
  );
}

export function Changes({ changes }: Pick<Traffic, 'changes'>): VNode {
  return (
    <Table
      rows={changes.toReversed()}
      columns={[
        { title: 'Receiver', cell: ({ name }) => <ReceiverLink name={name} /> },
        {
          title: 'Change',
          cell: ({ change }) => <span class={`badge ${CHANGES[change][0]}`}>{CHANGES[change][1]}</span>,
        },
        { title: 'Seen at', class: 'time', cell: ({ at }) => time(at) },
      ]}
    />
  );
}
