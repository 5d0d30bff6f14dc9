// What a repair did, or would do.

import type { VNode } from 'preact';
import { NO_REASON } from '../../../operations/reasons';
import { changeText } from '../../../operations/redrive/change-text';
import type { Correction } from '../../../operations/redrive/tally';
import { inLine, printable } from '../../../util/text';
import type { RepairResult } from '../../repairs';
import { Table } from '../components/controls';
import { Failure, Notice } from '../components/states';
import { count, number, typeName } from '../data/format';

type Line = readonly [messages: number, text: string, tone?: 'warn'];

/** How many messages it sends, moves or deletes. */
export function affectedBy(result: RepairResult): number {
  if (result.command !== 'redrive') return result.command === 'replay' ? result.replayed : result.discarded;
  const { redriven, dropped, parked, alreadyDelivered, duplicates, parkedAgain, packs, to } = result;
  const served = Math.max(redriven, parkedAgain, ...Object.values(to));
  return served + dropped + parked + alreadyDelivered + duplicates + (packs?.moved ?? 0);
}

export function Outcome({ result }: { readonly result: RepairResult }): VNode {
  const [[main, verb], ...others] = linesOf(result);
  const { groups, dryRun, error } = result;
  const to = result.command === 'redrive' ? Object.entries(result.to) : [];
  return (
    <>
      <Failure error={error} />
      <p class="verdict" role="status">
        {count(main)} {verb}
      </p>
      {others.map(
        ([messages, text, tone]) =>
          messages > 0 &&
          (tone ? (
            <Notice key={text}>
              {count(messages)} {text}
            </Notice>
          ) : (
            <p key={text}>
              {count(messages)} {text}
            </p>
          )),
      )}
      {result.command === 'discard' && !dryRun && main > 0 && (
        <p class="name">
          They are saved in <code>{printable(result.file ?? '')}</code>, which <code>sns-router publish --file</code>{' '}
          reads.
        </p>
      )}
      {to.length > 0 && (
        <Table
          rows={to}
          columns={[
            {
              title: dryRun ? 'Would go to' : 'Sent to',
              cell: ([name]) => <span class="name">{printable(name)}</span>,
            },
            { title: 'Messages', class: 'number', cell: ([, messages]) => number(messages) },
          ]}
        />
      )}
      {result.command === 'redrive' && result.corrections.length > 0 && (
        <Table
          rows={result.corrections}
          page={10}
          columns={[
            { title: 'Corrected', cell: ({ id }) => <span class="name">{printable(id)}</span> },
            {
              title: 'Change',
              cell: ({ changes }) =>
                changes.map((change) => (
                  <div key={change.name}>
                    <code>{printable(changeText(change))}</code>
                  </div>
                )),
            },
            { title: 'Then', cell: (correction) => <span class="name">{printable(fateOf(correction))}</span> },
          ]}
        />
      )}
      {groups.length > 0 && (
        <Table
          rows={groups}
          page={10}
          columns={[
            {
              title: { redrive: 'Staying', discard: 'Type', replay: 'Refused' }[result.command],
              cell: ({ type }) => <span class="name">{typeName(type)}</span>,
            },
            {
              title: 'Reason',
              cell: ({ reason, detail }) => (
                <span class="name">{printable(reason === NO_REASON ? detail : `${reason}: ${detail}`)}</span>
              ),
            },
            { title: 'Messages', class: 'number', cell: (group) => number(group.count) },
          ]}
        />
      )}
    </>
  );
}

function linesOf(result: RepairResult): [Line, ...Line[]] {
  const [be, stay] = result.dryRun ? ['would be ', 'would stay'] : ['', 'stayed'];
  if (result.command === 'replay') {
    const unread: Line = [
      result.unreadable,
      "or more are missing, as some of the archive's objects could not be read.",
      'warn',
    ];
    return [
      [result.replayed, `${be}replayed.`],
      [result.refused, 'cannot be sent in the form that it takes.', 'warn'],
      unread,
    ];
  }
  const left: Line[] = [
    [result.undeleted, 'could not be deleted afterwards. Another run would take them again.', 'warn'],
    [result.unreached, 'were not reached. Another reader may hold them.', 'warn'],
    [result.skipped, `that were not chosen ${stay}.`],
  ];
  if (result.command === 'discard') return [[result.discarded, `${be}saved and deleted.`], ...left];
  return [
    [result.redriven, `${be}redriven.`],
    [result.stayed, `${stay}, for the reasons below.`, 'warn'],
    [result.dropped, `${be}deleted by a drop route.`, 'warn'],
    [result.alreadyDelivered, 'had been delivered already.'],
    [result.duplicates, `${be}deleted as a second copy.`],
    [result.parked, `${be}moved to the unmatched queue.`],
    [result.parkedAgain, `${be}kept for the others, with a note of who has them.`],
    [result.unnoted, 'could not be given that note. Another run would send them again.', 'warn'],
    [result.packs?.moved ?? 0, `of a retired hold queue ${be}handed to the verifier.`],
    ...left,
  ];
}

function fateOf({ outcome, to, parts, alreadyHad, reason }: Correction): string {
  if (reason !== null) return `stays as it is: ${reason}`;
  const fates = [
    to.length > 0 && `goes to ${inLine(to)}`,
    parts > 0 && `is split into ${count(parts, 'part')}`,
    outcome === 'dropped' && 'is deleted by a drop route',
    alreadyHad.length > 0 && `not to ${inLine(alreadyHad)}, which had it before`,
  ];
  return fates.filter(Boolean).join('; ') || 'goes to nobody else';
}
