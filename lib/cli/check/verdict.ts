// The verdict of `check`: the analysis of a table, whether it was complete, and whether the table can be deployed.

import type { Findings } from '../../analysis/check/check';
import { ListLimiter } from '../../analysis/list-limiter';
import { defaultStackSize, type Refusal, stackRefusals, tableRefusals } from '../../aws/stack-limits';
import type { Compilation } from '../../compiler/compilation';
import { type Plan, planOf } from '../../compiler/compile';

export interface VerdictOptions {
  readonly fifo?: boolean;
  readonly limit?: number;
  /** Whether the router has the default props, for which the size of its stack can be told. */
  readonly stackLimits?: boolean;
}

export interface CheckResult extends Findings {
  /** `ok` is true only with the verdict `ok`. */
  readonly verdict: 'ok' | 'failed' | 'inconclusive';
  /** Why synth would refuse the table. */
  readonly refusals: readonly { readonly code: Refusal['code'] | 'route'; readonly message: string }[];
  /** How many routes were too complex to compare with earlier ones. */
  readonly uncompared: number;
}

export function withVerdict(findings: Findings, compiled: Compilation, options: VerdictOptions): CheckResult {
  const { fifo = false, stackLimits = true, limit = Infinity } = options;
  const plan = planOf(compiled, true);
  const wrong = plan.hazards.flatMap(({ refused, message }) => (refused ? { code: 'route' as const, message } : []));
  const limiter = new ListLimiter(limit);
  const refusals = [...tableRefusals(plan, fifo), ...limiter.take('refusals', wrong)];
  const notes = [...findings.notes, ...(stackLimits && refusals.length === 0 ? groupNotes(plan) : [])];
  const uncompared = new Set(compiled.reaches.flatMap(({ rule, exact }) => (exact ? [] : rule.name))).size;
  const sound = uncompared > 0 ? 'inconclusive' : 'ok';
  const verdict = findings.ok && refusals.length === 0 ? sound : 'failed';
  const omitted = { ...findings.omitted, ...limiter.omitted };
  return { ...findings, notes, omitted, ok: verdict === 'ok', verdict, refusals, uncompared };
}

function groupNotes(plan: Plan): string[] {
  const [first] = stackRefusals(defaultStackSize(plan));
  return first
    ? [`With the default props, these ${plan.destinations.size} destinations need groups. ${first.message}`]
    : [];
}
