// One message's path. The queues and the archive are read only by a click, and not by opening the URL.

import type { VNode } from 'preact';
import { Link } from 'wouter-preact';
import type { Step, Trace } from '../../../operations/trace/types';
import { append } from '../../../util/collections';
import { inLine, printable } from '../../../util/text';
import { Facts, Form, textOf } from '../components/controls';
import { Age, Card, Empty, Failure, JobStatus, Loaded, Notice, View } from '../components/states';
import { call } from '../data/call';
import { count, time } from '../data/format';
import { usePlace } from '../data/place';
import { paramsOf, sourceName } from '../data/sources';
import { type Action, useAction, useQuery } from '../data/use-query';
import { DraftLink } from '../repairs/actions';
import { ReceiverLink } from '../traffic/shared';

const TONES: Readonly<Record<string, string>> = {
  routed: 'good',
  parked: 'bad',
  'dead-lettered': 'bad',
  retired: 'bad',
  'was-parked': 'warn',
};

function useTrace(): [Action, (id: string, day?: string) => void] {
  const [{ router, href, go, params }, action] = [usePlace(), useAction()];
  const start = async (id: string, day?: string): Promise<void> => {
    const job = await call('trace', { router: router.id, id, since: day && `${day}T00:00:00.000Z`, start: true });
    go(href('/trace', { id, since: day, job: job?.id.slice(0, 8) }), { replace: params.id === id });
  };
  return [action, (id, day) => action.run(() => start(id, day))];
}

export function TraceButton({ id }: { readonly id: string }): VNode {
  const [action, trace] = useTrace();
  return (
    <>
      <Failure error={action.error} />
      <button type="button" onClick={() => trace(id)}>
        Trace it
      </button>
    </>
  );
}

export function TraceView(): VNode {
  const { router, params } = usePlace();
  const [action, trace] = useTrace();
  const { id, since, job } = params;
  return (
    <View title="Trace">
      <Card>
        <Form class="row" onSubmit={(values) => trace(textOf(values, 'id')?.trim() ?? '', textOf(values, 'since'))}>
          <input
            key={id}
            name="id"
            class="grow"
            required
            aria-label="Message id"
            placeholder="sns-router.id, or SNS's message id"
            defaultValue={id}
            spellcheck={false}
          />
          {router.hasArchive && (
            <label class="inline muted">
              Since (optional)
              <input type="date" name="since" defaultValue={since} />
            </label>
          )}
          <button type="submit" class="primary">
            Trace
          </button>
        </Form>
        <small class="muted">
          It reads the unmatched and dead-letter queues, which hides their messages from others meanwhile
          {router.hasArchive && ', and the archive, which S3 bills. Without a day, it looks back 14 days at most'}.
        </small>
      </Card>
      <Failure error={action.error} />
      {!router.hasArchive && (
        <Notice tone="plain">
          <span>
            This router has no archive, so only a message that is stuck can be found. To follow every message, give it
            the prop <code>archive</code>, or run <code>dev --archive</code>.
          </span>
        </Notice>
      )}
      {id !== undefined && <Traced key={job} id={id} retry={() => trace(id, since)} />}
    </View>
  );
}

function Traced({ id, retry }: { readonly id: string; retry(): void }): VNode {
  const query = useQuery(
    'trace',
    { router: usePlace().router.id, id, start: false },
    (job) => job !== null && !job.endedAt,
  );
  return (
    <Loaded query={query} what="the last trace">
      {(job) =>
        job === null ? (
          <Card>
            <Empty>Choose Trace to look for it.</Empty>
          </Card>
        ) : (
          <>
            <JobStatus job={job} counts="read" retry={retry} />
            {job.result && <Story trace={job.result} at={Date.parse(job.endedAt ?? '')} />}
          </>
        )
      }
    </Loaded>
  );
}

function Story({
  trace: { id, steps, gaps, looked, otherIds },
  at,
}: {
  readonly trace: Trace;
  readonly at: number;
}): VNode {
  const byId = new Map<string, Step[]>();
  for (const step of steps) append(byId, step.id, step);
  const others = gaps.filter(({ code }) => code !== 'failed' && code !== 'no-archive');
  return (
    <>
      {gaps.map(({ code, detail }) => code === 'failed' && <Failure key={detail} error={detail} />)}
      <Card title={`Path of ${printable(id)}`} tools={<Age at={at} verb="Traced" />}>
        {steps.length === 0 && (
          <Empty>
            <p>
              It was not found among {looked.archive && `${count(looked.archive.messages)} of the archive and `}
              {count(looked.queues.messages)} in the queues.
            </p>
            {otherIds.length > 0 && <p class="name">Among their ids are {printable(inLine(otherIds))}.</p>}
          </Empty>
        )}
        {[...byId].map(([member, own]) => {
          const suffixes = byId.size > 1 ? (/(#\d+|~[\da-f]{32})*$/.exec(member)?.[0].match(/[#~]/g) ?? []) : [];
          return (
            <div key={member} class="member" style={{ marginLeft: 18 * Math.min(4, suffixes.length) }}>
              {(byId.size > 1 || member !== id) && (
                <h3 class="name">
                  {suffixes.length > 0 && <span class="badge">{suffixes.at(-1) === '#' ? 'part' : 'hop'}</span>}{' '}
                  {printable(member)}
                </h3>
              )}
              <ol class="steps">
                {own.map((step, index) => (
                  <StepItem key={index} step={step} />
                ))}
              </ol>
            </div>
          );
        })}
      </Card>
      <Card title="Not looked at">
        <ul class="muted">
          {others.map(({ detail }) => (
            <li key={detail} class="name">
              {printable(detail)}
            </li>
          ))}
        </ul>
      </Card>
    </>
  );
}

function StepItem({ step }: { readonly step: Step }): VNode {
  const { href } = usePlace();
  const { id, at, state, destination, routes = [], reason, error, queue, publishedAt, doubt } = step;
  const kind = queue?.retired ? 'retired' : queue?.kind === 'unmatched' ? 'unmatched' : 'fallback';
  const source =
    kind === 'fallback' && destination !== undefined && !destination.startsWith('(')
      ? ({ kind: 'destination', name: destination } as const)
      : ({ kind } as const);
  return (
    <li class={TONES[state]}>
      <div class="row">
        <span class={`badge ${TONES[state] ?? ''}`}>{state}</span>
        <span class="grow name">
          {queue ? (
            <>
              Now in <Link href={href('/parked', { ...paramsOf(source), search: id })}>{sourceName(source)}</Link>
            </>
          ) : (
            destination !== undefined && (
              <>
                to <ReceiverLink name={destination} />
              </>
            )
          )}
          {routes.length > 0 && <span class="muted"> by route {printable(inLine(routes))}</span>}
        </span>
        {state === 'routed' && destination !== undefined && (
          <DraftLink draft={{ form: 'replay', destination, id: [id], publishedAt: at }}>Replay…</DraftLink>
        )}
        <span class="muted time">{time(at)}</span>
      </div>
      <Facts
        rows={[
          ['Published', publishedAt !== at && publishedAt && time(publishedAt)],
          ['Reason', reason && printable(reason)],
          ['Error', error && printable(error)],
          ['Not certain', doubt],
        ]}
      />
    </li>
  );
}
