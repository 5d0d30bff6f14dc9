import { changeText } from '../../operations/redrive/change-text';
import type { MovedPacks } from '../../operations/redrive/held';
import type { RedriveOptions, RedriveResult } from '../../operations/redrive/redrive';
import type { Correction } from '../../operations/redrive/tally';
import { counted, inLine, quote } from '../../util/text';
import { columns } from '../terminal/output';
import { groupLines, unreachedLines } from '../terminal/scan-report';

export function redriveLines(result: RedriveResult, flags: Pick<RedriveOptions, 'to' | 'id' | 'reason'>): string[] {
  const { dryRun, corrections, packs } = result;
  const line = (count: number, text: string): string[] => (count > 0 ? [`${counted(count)} ${text}`] : []);
  const [done, left] = dryRun ? ['would be ', 'would stay'] : ['', 'stayed'];
  const to = Object.entries(result.to).map(([name, count]) => [String(count), `to ${name}`]);
  const inPart = flags.to === undefined && result.parkedAgain + result.unnoted > 0;
  return [
    ...(dryRun ? ['A dry run: nothing was sent or deleted.'] : []),
    ...(dryRun ? corrections.flatMap(correctionLines) : []),
    ...(dryRun ? line(result.corrected - corrections.length, 'more would be corrected.') : []),
    `${counted(result.redriven)} ${done}redriven${inPart ? ', and others in part' : ''}${to.length > 0 ? ':' : '.'}`,
    ...columns(to, '  '),
    ...line(result.dropped, `${done}deleted by a drop route.`),
    ...line(
      result.alreadyDelivered,
      flags.to === undefined ? `${done}deleted as already delivered.` : 'had reached it already.',
    ),
    ...line(result.duplicates, `${done}deleted as a second copy.`),
    ...line(result.parked, `${done}moved to the unmatched queue: see sns-router unmatched`),
    ...line(
      result.skipped,
      `${flags.to !== undefined || flags.id || flags.reason ? 'that were not chosen' : 'of other types'} ${left}.`,
    ),
    ...line(result.stayed, `${left}:`),
    ...groupLines(result.groups),
    ...line(result.parkedAgain, `${done}kept for the others, with a note of who has them.`),
    ...line(result.unnoted, 'could not be given that note. Another run would send them again.'),
    ...line(result.undeleted, 'could not be deleted afterwards. Another run would send them again.'),
    ...unreachedLines(result.unreached),
    ...(packs && packs.moved + packs.stayed > 0 ? packLines(packs, dryRun) : []),
  ];
}

export function packLines({ moved, stayed }: MovedPacks, dryRun: boolean): string[] {
  return [
    `${counted(moved, 'pack')} ${dryRun ? 'would be ' : ''}moved to the hold queue.`,
    ...(stayed > 0 ? [`${counted(stayed)} stayed.`] : []),
  ];
}

function correctionLines({ id, changes, outcome, to, parts, alreadyHad, reason }: Correction): string[] {
  const details = [
    ...changes.map(changeText),
    to.length > 0 && `would go to ${inLine(to)}`,
    parts > 0 && `would be split into ${counted(parts, 'part')}`,
    alreadyHad.length > 0 && `not to ${inLine(alreadyHad)}, which had it before`,
    outcome === 'dropped' && 'would be deleted by a drop route',
    outcome === 'alreadyDelivered' && 'would go to nobody else',
    reason !== null && `would stay as it is: ${reason}`,
  ];
  return [quote(id), ...details.flatMap((detail) => (detail ? `  ${detail}` : []))];
}
