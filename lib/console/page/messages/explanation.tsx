// Who would get a message, and why.

import type { VNode } from 'preact';
import type { Explained } from '../../../operations/explain/explanation';
import { nearnessText, stepText, stopText } from '../../../operations/explain/sentences';
import { inLine, printable } from '../../../util/text';
import { Table } from '../components/controls';
import { Card, Notice } from '../components/states';
import { count, number } from '../data/format';
import { ReceiverLink } from '../traffic/shared';

interface Props {
  readonly title: string;
  readonly explained: Explained;
  readonly note?: string;
}

export function ExplanationCards({ title, explained, note }: Props): VNode {
  const { receivers, path, match, steps, nearest, parts, slip, omitted } = explained;
  return (
    <>
      <Card title={title}>
        {path.parked !== null && <div class="notice bad name">It would be parked. {printable(path.parked)}</div>}
        {path.dropped && <Notice tone="plain">A route would drop it.</Notice>}
        {match.outcome === 'external' && path.parked === null && (
          <Notice tone="plain">Its route leaves it to a subscription outside this router.</Notice>
        )}
        {path.unverified.length > 0 && (
          <Notice>SNS's body filter may also deliver it to {inLine(path.unverified)}.</Notice>
        )}
        {parts && (
          <Notice tone="plain">
            It would be split into {count(parts.count, 'part')}
            {parts.parked > 0 && `, and ${number(parts.parked)} would be parked`}.
          </Notice>
        )}
        {receivers.length > 0 && (
          <Table
            rows={receivers}
            page={15}
            columns={[
              { title: 'Receiver', cell: ({ name }) => <ReceiverLink name={name} /> },
              { title: 'Kind', cell: ({ kind }) => kind },
              { title: 'Sent by', class: 'time', cell: ({ by }) => (by === 'sns' ? 'SNS' : 'the router Lambda') },
            ]}
          />
        )}
        {note && <p class="muted">{note}</p>}
      </Card>
      {nearest.length > 0 && (
        <Card title="Nearest routes">
          <Table
            rows={nearest}
            columns={[
              { title: 'Route', cell: ({ route }) => printable(route) },
              { title: 'Why not', cell: (route) => <span class="name">{printable(nearnessText(route))}</span> },
            ]}
          />
        </Card>
      )}
      {steps.length > 0 && (
        <Card title="Routes, in order">
          <Table
            rows={steps}
            columns={[
              { title: 'Route', cell: ({ route }) => printable(route) },
              {
                title: 'Result',
                cell: (step) => (
                  <span class={`name ${step.result.endsWith('failed') ? 'muted' : 'matched'}`}>
                    {printable(stepText(step))}
                  </span>
                ),
              },
            ]}
          />
          {omitted.steps && <p class="muted">{count(omitted.steps, 'more route')} did not match.</p>}
        </Card>
      )}
      {parts && (
        <Card title="Parts">
          <Table
            rows={parts.listed}
            columns={[
              { title: 'Part', cell: ({ index }) => `#${index}` },
              {
                title: 'Goes to',
                cell: (part) =>
                  printable(
                    part.path.parked === null
                      ? inLine(part.match.to) || part.match.outcome
                      : `parked: ${part.path.parked}`,
                  ),
              },
            ]}
          />
        </Card>
      )}
      {slip && (
        <Card title="Stops, if each step forwards it unchanged">
          <Table
            rows={slip.stops}
            columns={[
              { title: 'Stop', cell: ({ stop }) => printable(stop) },
              { title: 'There it', cell: (stop) => printable(stopText(stop)) },
            ]}
          />
          {slip.unvisited.length > 0 && <p class="muted">It never reaches {printable(inLine(slip.unvisited))}.</p>}
        </Card>
      )}
    </>
  );
}
