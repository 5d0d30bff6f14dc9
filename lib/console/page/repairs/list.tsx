// This console's repairs, so that one is found again after its tab was closed.

import type { VNode } from 'preact';
import { Link } from 'wouter-preact';
import type { Repair } from '../../repairs';
import { Table } from '../components/controls';
import { Card, Empty, Loaded, View } from '../components/states';
import { count, time } from '../data/format';
import { usePlace } from '../data/place';
import { useQuery } from '../data/use-query';
import { DraftLink } from './actions';
import { choiceText, titleOf } from './describe';
import { affectedBy } from './outcome';

export function RepairListView(): VNode {
  const { router, href } = usePlace();
  const query = useQuery('repairs', { router: router.id }, (all) =>
    all.some(({ dryRun, run = dryRun }) => !run.endedAt),
  );
  return (
    <View title="Repairs" tools={<DraftLink draft={{ form: 'replay' }}>Replay…</DraftLink>}>
      <Loaded query={query} what="the repairs">
        {(repairs) => (
          <Card>
            {repairs.length === 0 ? (
              <Empty>
                <p>
                  This console has made no repair. Begin one from the{' '}
                  <Link href={href('/parked')}>parked messages</Link>.
                </p>
              </Empty>
            ) : (
              <Table
                rows={repairs}
                columns={[
                  {
                    title: 'Repair',
                    cell: ({ id, request }) => (
                      <Link class="name" href={href(`/repairs/${id}`)}>
                        {titleOf(request)}
                      </Link>
                    ),
                  },
                  {
                    title: 'Messages',
                    class: 'minor',
                    cell: ({ request }) => <span class="name">{choiceText(request)}</span>,
                  },
                  { title: 'State', cell: (repair) => <State repair={repair} /> },
                  { title: 'Begun', class: 'minor time', cell: ({ proposedAt }) => time(proposedAt) },
                ]}
              />
            )}
          </Card>
        )}
      </Loaded>
    </View>
  );
}

function State({ repair: { run } }: { readonly repair: Repair }): VNode {
  if (!run) return <span class="badge">dry run only</span>;
  if (!run.endedAt) return <span class="badge warn">running</span>;
  if (!run.result || run.result.error) return <span class="badge bad">failed</span>;
  return (
    <span class={`badge ${run.stopped ? 'warn' : 'good'}`}>
      {run.stopped ? 'stopped' : 'done'}, {count(affectedBy(run.result))}
    </span>
  );
}
