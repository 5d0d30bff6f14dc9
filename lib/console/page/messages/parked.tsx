// Parked messages and dead letters. A queue is read only by a click on its button.

import type { VNode } from 'preact';
import { deadLetterQueuesOf, depthOf } from '../../../operations/status/depths';
import type { Stuck } from '../../../operations/status/problems';
import type { QueueStatus, RouterStatus } from '../../../operations/status/status';
import { printable } from '../../../util/text';
import type { Browsable } from '../../requests';
import { Table } from '../components/controls';
import { Age, Card, Empty, Failure, JobStatus, Loaded, Notice, Refresh, View } from '../components/states';
import { call } from '../data/call';
import { count, number, sum } from '../data/format';
import { usePlace } from '../data/place';
import { paramsOf, sourceName, sourceOf } from '../data/sources';
import { useAction, useQuery } from '../data/use-query';
import { RepairActions } from '../repairs/actions';
import { Groups } from './groups';

export function ParkedView(): VNode {
  const { router, params } = usePlace();
  const overview = useQuery('overview', { router: router.id });
  const source = sourceOf(params);
  return (
    <View title="Parked messages and dead letters" tools={<Refresh queries={[overview]} />}>
      <Loaded query={overview} what="the queues' depths">
        {({ status }) => <SourcePicker status={status} source={source} />}
      </Loaded>
      {source.kind === 'retired' ? (
        overview.data && <Retired status={overview.data.status} />
      ) : (
        <QueueReading key={sourceName(source)} source={source as Browsable} />
      )}
    </View>
  );
}

function SourcePicker({ status, source }: { readonly status: RouterStatus; readonly source: Stuck }): VNode {
  const { href, go } = usePlace();
  const depth = (queues: readonly QueueStatus[]): number | undefined =>
    queues.some((each) => 'error' in each) ? undefined : depthOf(queues);
  const destinations = Object.entries(status.destinations)
    .map(([name, queues]): [Stuck, number | undefined] => [
      { kind: 'destination', name },
      depth(deadLetterQueuesOf(queues)),
    ])
    .sort(([, a = 1], [, b = 1]) => b - a);
  const sources: [Stuck, number | undefined][] = [
    [{ kind: 'unmatched' }, depth([status.unmatched])],
    ...destinations,
    [{ kind: 'fallback' }, depth(deadLetterQueuesOf(status.fallback))],
    [{ kind: 'retired' }, sum(status.retired.map(({ waiting = 0 }) => waiting))],
  ];
  const hrefFor = (each: Stuck): string => href('/parked', paramsOf(each));
  return (
    <label class="inline">
      Queue
      <select value={hrefFor(source)} onChange={({ currentTarget }) => go(currentTarget.value)}>
        {sources.map(([each, messages]) => (
          <option key={sourceName(each)} value={hrefFor(each)}>
            {sourceName(each)} ({messages === undefined ? '?' : number(messages)})
          </option>
        ))}
      </select>
    </label>
  );
}

function QueueReading({ source }: { readonly source: Browsable }): VNode {
  const input = { router: usePlace().router.id, source };
  const query = useQuery('reading', { ...input, start: false }, (job) => job !== null && !job.endedAt);
  const start = useAction();
  const read = (): void => start.run(() => call('reading', { ...input, start: true }).then(query.refresh));
  const endedAt = query.data?.endedAt;
  const tools = endedAt && (
    <>
      <Age at={Date.parse(endedAt)} />
      <button type="button" onClick={read}>
        Read again
      </button>
    </>
  );
  return (
    <Card title={sourceName(source)} tools={tools}>
      <Failure error={start.error} />
      <Loaded query={query} what="the last reading">
        {(job) =>
          job === null ? (
            <Empty>
              <p>Reading a queue deletes nothing, but hides its messages from other readers until it ends.</p>
              <button type="button" class="primary" onClick={read}>
                Read the queue
              </button>
            </Empty>
          ) : (
            <>
              <JobStatus job={job} counts="read" retry={read} />
              {job.outdated && (
                <Notice>
                  A repair has run since this reading, so some of these messages may be gone. Read it again.
                </Notice>
              )}
              {job.result && job.result.unreached > 0 && (
                <Notice>
                  About {number(job.result.unreached)} more were not reached. Another reader may hold them, and a FIFO
                  queue shows only the head of each group.
                </Notice>
              )}
              {job.result &&
                (job.result.total > 0 ? (
                  <Groups key={job.id} job={job.id} reading={job.result} source={source} />
                ) : (
                  <Empty>No message was found.</Empty>
                ))}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function Retired({ status: { retired, retiredError } }: { readonly status: RouterStatus }): VNode {
  return (
    <Card title="Retired queues">
      <Failure error={retiredError} />
      {retired.length === 0 ? (
        !retiredError && <Empty>No queue that has left the stack holds a message.</Empty>
      ) : (
        <>
          <p class="muted">A deploy or a rollback took these out of the stack. A dry run says what they hold.</p>
          <Table
            rows={retired}
            columns={[
              { title: 'Destination', cell: ({ name }) => printable(name) },
              { title: 'Queue', class: 'minor', cell: ({ url }) => <span class="name">{url.split('/').at(-1)}</span> },
              {
                title: 'Holds',
                class: 'number',
                cell: ({ waiting, error }) => (waiting === undefined ? error : count(waiting)),
              },
            ]}
          />
          <RepairActions source={{ kind: 'retired' }} choice={{}} summary="All their messages" />
        </>
      )}
    </Card>
  );
}
