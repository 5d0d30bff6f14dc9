// What is wrong now.

import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { depthOf } from '../../../operations/status/depths';
import type { Problem, Stuck } from '../../../operations/status/problems';
import type { QueueStatus } from '../../../operations/status/status';
import { printable } from '../../../util/text';
import type { Overview } from '../../api';
import { Card, Failure, Notice, Notices } from '../components/states';
import { count, duration, number, sum, time } from '../data/format';
import { usePlace } from '../data/place';
import { paramsOf } from '../data/sources';

interface Props {
  readonly overview: Overview;
}

const AT_FIRST = 8;

export function Tiles({ overview: { status, alarms, problems, unread } }: Props): VNode {
  const { href } = usePlace();
  const stuck = problems.filter((problem) => 'stuck' in problem);
  const ofKinds = (...kinds: Stuck['kind'][]) => stuck.filter((each) => kinds.includes(each.stuck.kind));
  const tile = (label: string, value: number, note: string, isKnown: boolean, to?: Stuck, isBad = value > 0): VNode => {
    const content = (
      <>
        <span class="muted">{label}</span>
        <strong>{isKnown || value > 0 ? number(value) : '?'}</strong>
        <small class="muted">{note}</small>
      </>
    );
    const tone = `card tile ${isBad ? 'bad' : ''}`;
    return to ? (
      <Link class={tone} href={href('/parked', paramsOf(to))}>
        {content}
      </Link>
    ) : (
      <div class={tone}>{content}</div>
    );
  };
  const isRead = (queue: QueueStatus | undefined): boolean => !queue || !('error' in queue);
  const [dead, rows] = [ofKinds('destination', 'fallback'), [...Object.values(status.destinations), status.fallback]];
  return (
    <div class="tiles">
      {tile('Alarms', alarms.length, 'raised now', !unread.alarms)}
      {tile('Drift', status.drift.differences.length, 'subscriptions', !status.drift.error)}
      {tile('Parked', depthOf([status.unmatched]), 'unmatched messages', isRead(status.unmatched), {
        kind: 'unmatched',
      })}
      {tile(
        'Dead letters',
        sum(dead.map((each) => each.count)),
        'in all their queues',
        rows.every(({ dlq, subscriptionDlq }) => isRead(dlq) && isRead(subscriptionDlq)),
        dead[0]?.stuck,
      )}
      {tile(
        'Retired',
        sum(ofKinds('retired').map((each) => each.count)),
        'in queues that left',
        !status.retiredError,
        ofKinds('retired')[0]?.stuck,
      )}
      {tile('Held', depthOf([status.held]), 'packs, normal in traffic', isRead(status.held), undefined, false)}
    </div>
  );
}

export function Problems({ overview: { alarms, problems, notices, unread } }: Props): VNode {
  const [all, setAll] = useState(false);
  const errors = Object.values(unread);
  const items = [
    ...problems.map((problem, at) => <ProblemItem key={at} problem={problem} />),
    ...alarms.map(({ name, what, since, section }) => (
      <Item key={name} label="Alarm" note={`${since ? `Since ${time(since)}. ` : ''}See docs/runbook.md#${section}`}>
        {printable(what.charAt(0).toUpperCase() + what.slice(1))}.
      </Item>
    )),
  ];
  return (
    <>
      {items.length > 0 && (
        <Card title="Needs attention">
          <ul class="problems">{all ? items : items.slice(0, AT_FIRST)}</ul>
          {!all && items.length > AT_FIRST && (
            <button type="button" class="more" onClick={() => setAll(true)}>
              Show all {items.length}
            </button>
          )}
        </Card>
      )}
      {items.length + errors.length === 0 && (
        <Notice tone="good">Nothing needs attention. No alarm is raised, and no message is stuck.</Notice>
      )}
      {errors.map((error) => (
        <Failure key={error} error={error} />
      ))}
      <Notices sentences={notices} />
    </>
  );
}

function ProblemItem({ problem }: { readonly problem: Problem }): VNode {
  const { href } = usePlace();
  if ('sentence' in problem) {
    const label = { drift: 'Drift', claims: 'Claim', 'drift-check': 'Discovery' }[problem.section] ?? 'Delivery';
    return (
      <Item label={label} note={`See docs/runbook.md#${problem.section}`}>
        {printable(problem.sentence)}
      </Item>
    );
  }
  const { stuck, oldestSeconds } = problem;
  const [label, where] = {
    unmatched: ['Parked', 'in the unmatched queue'],
    fallback: ['Dead letters', 'that the router Lambda could not handle'],
    destination: ['Dead letters', `that ${'name' in stuck ? stuck.name : ''} failed on or could not be sent`],
    retired: ['Retired', 'in queues that have left the stack'],
  }[stuck.kind];
  return (
    <Item
      label={label as string}
      note={oldestSeconds ? `The oldest has waited at least ${duration(oldestSeconds)}.` : ''}
    >
      <Link href={href('/parked', paramsOf(stuck))}>
        {count(problem.count)} {where}
      </Link>
    </Item>
  );
}

function Item({
  label,
  note,
  children,
}: {
  readonly label: string;
  readonly note: string;
  readonly children: ComponentChildren;
}): VNode {
  return (
    <li>
      <span class="badge bad">{label}</span>
      <div class="name">
        {children} <small class="muted">{note}</small>
      </div>
    </li>
  );
}
