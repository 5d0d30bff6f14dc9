import type { Command } from 'commander';
import { diffTables } from '../../analysis/diff/diff';
import type { Compilation } from '../../compiler/compilation';
import { readPlan, writePlan } from '../../formats/plan-parameter';
import { digest } from '../../util/digest';
import { inLine } from '../../util/text';
import { loadCompilation, type OfflineOptions, printResult, TABLE_HELP, withTableOptions } from '../offline';
import { diffReport } from '../reports/diff';

export function register(program: Command): void {
  withTableOptions(program.command('diff'))
    .description('show which messages a change of table moves, as Markdown; exit 1 if any does, or may')
    .argument('<old>', TABLE_HELP)
    .argument('<new>', 'the table that is to replace it')
    .addHelpText(
      'after',
      '\nExample:\n  git show main:routes.ts > old-routes.ts\n  sns-router diff old-routes.ts routes.ts',
    )
    .action(diff);
}

function diff(oldFile: string, newFile: string, options: OfflineOptions): void {
  const [before, after] = [loadCompilation(oldFile, options), loadCompilation(newFile, options)];
  const found = diffTables(before, after, options.limit);
  const difference = { ...found, notes: [...found.notes, ...digestNotes(before, after)] };
  printResult(options, difference, diffReport(difference, after.table.headers), !difference.moved);
}

/** No router holds more. */
const MAX_SUBSCRIPTIONS = 200;

/** If the plan parameter holds only a digest of a changed policy, the router Lambda cannot tell what SNS delivered. */
function digestNotes(before: Compilation, after: Compilation): string[] {
  const digested = [before, after].flatMap(({ destinations }) => {
    const settings = [...destinations].flatMap(([name, { policy, scope }]) =>
      policy
        ? {
            name,
            raw: true,
            fifo: false,
            subscription: { policy, scope, target: digest(name), digest: digest(policy) },
          }
        : [],
    );
    const snapshot = readPlan(writePlan(settings.slice(0, MAX_SUBSCRIPTIONS)), destinations.keys());
    return [...snapshot].flatMap(([name, entry]) => ('digest' in entry ? name : []));
  });
  const policy = (compiled: Compilation, name: string): string =>
    JSON.stringify(compiled.destinations.get(name)?.policy);
  const names = [...new Set(digested)].filter((name) => policy(before, name) !== policy(after, name));
  if (names.length === 0) return [];
  return [
    `Any message for ${inLine(names.map((name) => `\`${name}\``))} may be repeated while the change settles: the plan parameter has room only for a digest of the policy.`,
  ];
}
