import type { Command } from 'commander';
import { startConsole } from '../../console/server';
import { tableDigest } from '../../formats/table-digest';
import { connect } from '../../operations/connection/aws';
import { findRouters } from '../../operations/deployed/find-router';
import { loadRoutes } from '../../routes/routes-file';
import { type StackFlags, withStackOptions } from '../options/aws';
import { numberParser } from '../options/parsers';
import { context } from '../terminal/context';
import { printResult } from '../terminal/output';
import { interrupted } from '../terminal/progress';

interface Flags extends StackFlags {
  readonly port: number;
  readonly allowRepairs?: boolean;
}

const HELP = `
It uses your own AWS credentials, and listens on 127.0.0.1. Whoever has the link can do what it can, until Ctrl-C.

Examples:
  sns-router console --stack Shop
  sns-router console --stack Shop --allow-repairs`;

export function register(program: Command): void {
  withStackOptions(program.command('console'), 'print the link as one line of JSON')
    .description('serve a page that shows the routers of a stack, and can repair them')
    .argument('[file]', 'the deployed table, needed only if it has test functions')
    .option('--port <number>', 'port on 127.0.0.1; 0 picks a free port', numberParser(0, 65_535), 0)
    .option('--allow-repairs', 'let the page redrive, correct, discard and replay messages')
    .addHelpText('after', HELP)
    .action(serve);
}

async function serve(file: string | undefined, flags: Flags): Promise<void> {
  const { stack, router, port, allowRepairs = false } = flags;
  const table = file === undefined ? undefined : { file, routes: loadRoutes(file) };
  const digest = table && tableDigest(table.routes);
  // A wrong stack or profile is reported here, where it was typed.
  const manifests = await findRouters(connect(flags), flags);
  if (table && !manifests.some((manifest) => manifest.table === digest))
    throw new Error(`${file} is not the table of any router that is deployed there. Deploy it first, or leave it out.`);
  const served = await startConsole({
    aws: { ...flags, notify: undefined },
    stacks: [{ stack, router }],
    tableOf: (manifest) => (manifest.table === digest ? table : undefined),
    waits: context().waits,
    allowRepairs,
    port,
  });
  const stopped = interrupted();
  const mode = allowRepairs ? 'It can repair messages.' : 'It only reads. To repair from it, add --allow-repairs.';
  printResult(flags, { url: served.url }, [`Open ${served.url}`, `${mode} Ctrl-C stops it.`]);
  await stopped;
  await served.close();
}
