// The words of an explanation, which the command and the console's page share.

import type { Correction, Failure, NearRoute } from '../../analysis/explain/near-routes';
import type { Match } from '../../routes/types';
import { inLine, quote } from '../../util/text';
import { isReason } from '../reasons';
import type { Step, Stop } from './explanation';

const RESULTS = {
  matched: 'MATCHES',
  continued: 'MATCHES, and continues',
  tapped: 'takes a copy, which is not a match',
  'test-failed': 'no: its test returned false',
};

/** "goes to ledger (route billing)". `show` writes a name. */
export function describeMatch({ outcome, to, routes, reason }: Match, show: (name: string) => string = String): string {
  if (routes.length === 0) return 'is unmatched';
  const names = inLine(to.map(show));
  const state = isReason(reason, 'parked-by-route') ? 'parked' : outcome;
  const fate = outcome === 'routed' ? `goes to ${names}` : `is ${state}${names && `, with a copy to ${names}`}`;
  return `${fate} (${routes.length > 1 ? 'routes' : 'route'} ${inLine(routes.map(show))})`;
}

export function stepText({ result, failed }: Step): string {
  return result === 'failed' ? `no: ${failures(failed)}` : RESULTS[result];
}

export function stopText({ stop, reached, match, path }: Stop): string {
  if (path.parked !== null) return `is parked (${path.parked})`;
  if (!reached) return `misses this stop, and ${describeMatch(match)}`;
  return `${describeMatch(match)}, by ${path.function.includes(stop) ? 'the router Lambda' : 'SNS'}`;
}

function failures(failed: readonly Failure[]): string {
  const failure = ({ header, condition, actual }: Failure): string =>
    `${header} is ${actual === null ? 'absent' : quote(actual)}, and it needs ${quote(condition)}`;
  return failed.map(failure).join('; ');
}

export function nearnessText({ corrections, failed }: NearRoute): string {
  return corrections.length > 0 ? `would match with ${corrections.map(correction).join(' and ')}` : failures(failed);
}

function correction({ kind, header, given, value }: Correction): string {
  const cause = {
    'letter-case': 'the letter case differs',
    spaces: 'without the spaces around it',
    typo: 'a typo?',
    'data-type': `sent as a ${typeof value === 'number' ? 'Number' : 'String'} attribute`,
    'header-name': `the message calls it ${quote(given)}`,
  }[kind];
  return `${header} ${quote(value)} (${cause})`;
}
