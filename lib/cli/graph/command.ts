import type { Command } from 'commander';
import { topologyOf } from '../../analysis/graph/topology';
import { limitOption, loadCompilation, type OfflineOptions, TABLE_HELP, withTableOptions } from '../options/offline';
import { printResult } from '../terminal/output';
import { mermaid } from './mermaid';

export function register(program: Command): void {
  withTableOptions(program.command('graph'), limitOption('destinations to draw'))
    .description("draw a table's topology as Mermaid: solid arrows for SNS, dotted ones for the router Lambda")
    .argument('<file>', TABLE_HELP)
    .addHelpText('after', '\nExample:\n  sns-router graph routes.ts > routes.mmd')
    .action(graph);
}

function graph(file: string, options: OfflineOptions): void {
  const topology = topologyOf(loadCompilation(file, options), options.limit);
  const lines = mermaid(topology);
  printResult(options, { ...topology, mermaid: lines.join('\n') }, lines);
}
