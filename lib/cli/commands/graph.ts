import type { Command } from 'commander';
import { topologyOf } from '../../analysis/graph/topology';
import { mermaid } from '../mermaid';
import {
  FIFO_HELP,
  JSON_HELP,
  limitOption,
  loadCompilation,
  type OfflineOptions,
  printLines,
  TABLE_HELP,
} from '../offline';
import { printJson } from '../output';

export function register(program: Command): void {
  program
    .command('graph')
    .description("draw a table's topology as Mermaid: solid arrows for SNS, dotted ones for the function")
    .argument('<file>', TABLE_HELP)
    .option('--fifo', FIFO_HELP)
    .addOption(limitOption('destinations to draw'))
    .option('--json', JSON_HELP)
    .addHelpText('after', '\nExample:\n  sns-router graph routes.ts > routes.mmd')
    .action(graph);
}

function graph(file: string, options: OfflineOptions): void {
  const topology = topologyOf(loadCompilation(file, options), options.limit);
  const lines = mermaid(topology);
  if (options.json) printJson({ ...topology, mermaid: lines.join('\n') });
  else printLines(lines);
}
