// What every view has: a heading, and a true state while it loads, is empty, has failed or has grown old.

import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { printable } from '../../../util/text';
import type { JobState } from '../../jobs';
import { call } from '../data/call';
import { count, duration, time } from '../data/format';
import { type Query, useAction } from '../data/use-query';

interface Parent {
  readonly children?: ComponentChildren;
}

const STALE_SECONDS = 300;

/** A new view takes the focus, so that the keyboard and a screen reader go on from its heading. */
export function View({
  title,
  tools,
  children,
}: Parent & { readonly title: string; readonly tools?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · sns-router`;
    if (!document.activeElement?.closest('header')) heading.current?.focus();
  }, [title]);
  return (
    <>
      <div class="heading">
        <h1 ref={heading} tabIndex={-1} class="name">
          {title}
        </h1>
        <div class="tools">{tools}</div>
      </div>
      {children}
    </>
  );
}

export function Card({
  title,
  tools,
  children,
}: Parent & { readonly title?: string; readonly tools?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <div class="heading">
          <h2 class="name">{title}</h2>
          <div class="tools">{tools}</div>
        </div>
      )}
      {children}
    </section>
  );
}

export function Empty({ children }: Parent): VNode {
  return <div class="empty">{children}</div>;
}

export function Notice({ children, tone = 'warn' }: Parent & { readonly tone?: 'warn' | 'good' | 'plain' }): VNode {
  return <div class={`notice ${tone}`}>{children}</div>;
}

export function Notices({ sentences }: { readonly sentences: readonly string[] }): VNode {
  return (
    <>
      {sentences.map((text) => (
        <Notice key={text}>{printable(text.replace(/^warning: /, ''))}</Notice>
      ))}
    </>
  );
}

export function Failure({
  error,
  retry,
}: {
  readonly error: string | undefined;
  readonly retry?: () => void;
}): VNode | null {
  if (error === undefined) return null;
  return (
    <div class="notice bad" role="alert">
      <span class="grow">{printable(error)}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Loaded<Data>(props: {
  readonly query: Query<Data>;
  readonly what: string;
  children(data: Data): ComponentChildren;
}): VNode {
  const { data, error, loading, refresh } = props.query;
  const isWaiting = data === undefined && (loading || error === undefined);
  return (
    <>
      {!loading && <Failure error={error} retry={refresh} />}
      {isWaiting && (
        <div class="empty" role="status">
          <span class="spinner" /> Reading {props.what}…
        </div>
      )}
      {data !== undefined && props.children(data)}
    </>
  );
}

export function Age({ at, verb = 'Read' }: { readonly at: number; readonly verb?: string }): VNode {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 5000);
    return () => clearInterval(timer);
  }, []);
  const seconds = (Date.now() - at) / 1000;
  return (
    <span class={seconds > STALE_SECONDS ? 'badge warn' : 'muted'} title={time(new Date(at).toISOString())}>
      {verb} {seconds < 10 ? 'just now' : `${duration(seconds)} ago`}
    </span>
  );
}

/** The age is that of the oldest answer. */
export function Refresh({ queries }: { readonly queries: readonly Query<unknown>[] }): VNode {
  const times = queries.flatMap(({ readAt }) => readAt ?? []);
  const loading = queries.some((query) => query.loading);
  const refresh = (): void => {
    if (!loading) for (const query of queries) query.refresh();
  };
  return (
    <>
      {times.length > 0 && <Age at={Math.min(...times)} />}
      <button type="button" aria-disabled={loading} onClick={refresh}>
        {loading ? 'Reading…' : 'Refresh'}
      </button>
    </>
  );
}

/** All of a job but its result. `counts` says what happens to the messages that it counts. */
export function JobStatus({
  job,
  counts,
  retry,
}: {
  readonly job: JobState<unknown>;
  readonly counts: string;
  readonly retry?: () => void;
}): VNode {
  const stop = useAction();
  return (
    <>
      {!job.endedAt && (
        <div class="notice plain" role="status">
          <span class="spinner" />
          <span class="grow">
            {job.state === 'waiting'
              ? 'Waiting for other work on this router to end…'
              : `${count(job.count)} ${counts} so far…`}
          </span>
          <button type="button" onClick={() => stop.run(() => call('stop', { job: job.id }))}>
            Stop
          </button>
        </div>
      )}
      <Failure error={stop.error} />
      <Failure error={job.error} retry={retry} />
      {job.stopped && job.state === 'done' && <Notice>It was stopped before the end.</Notice>}
      <Notices sentences={job.warnings} />
    </>
  );
}
