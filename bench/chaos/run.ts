// npm run chaos: see README.md in this folder.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { columns, EXIT, print, printError, printJson } from '../../lib/cli/terminal/output';
import { loopbackEnvironment } from '../../lib/local/environment';
import { startRuntime } from '../../lib/local/runtime';
import { archivePasses } from './archive';
import { miscounted } from './drops';
import { runScenario } from './scenario';
import { SAFEGUARDS } from './stack';

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      messages: { type: 'string', default: '100000' },
      seed: { type: 'string', default: '1' },
      minute: { type: 'string', default: '10' },
      without: { type: 'string' },
      'acknowledge-first': { type: 'boolean', default: false },
      fifo: { type: 'boolean', default: false },
      archive: { type: 'boolean', default: false },
      json: { type: 'boolean', default: false },
    },
  });
  const without = values['acknowledge-first'] ? 'send-first' : values.without;
  const scenario = {
    messages: whole('--messages', values.messages, 100, 10_000_000),
    seed: whole('--seed', values.seed, 0, 2 ** 31),
    minute: whole('--minute', values.minute, 4, 60),
    fifo: values.fifo,
    archive: values.archive,
    without: SAFEGUARDS.find((name) => name === without),
  };
  if (scenario.without !== without) throw new Error(`--without is ${without}. Give one of: ${SAFEGUARDS.join(', ')}.`);
  Object.assign(process.env, loopbackEnvironment(), { CDK_VALIDATION: 'false' });
  for (const name of ['AWS_PROFILE', 'AWS_SESSION_TOKEN']) delete process.env[name];

  const runtime = await startRuntime({ maxVisibilitySeconds: 0, holdMs: scenario.minute * 1000 });
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-chaos-'));
  try {
    const { audit, ...details } = await runScenario(runtime, folder, scenario, values.json ? () => {} : print);
    const peakMegabytes = Math.round(process.resourceUsage().maxRSS / 1024);
    if (values.json) for (const line of [{ ...scenario, ...details, peakMegabytes }, audit]) printJson(line);
    else {
      const { faults, recovery, wrong, wrongAfter, drops, judged, arrivals, order } = details;
      const tables = {
        ...(audit.lost + audit.misrouted > 0 && { 'Lost or misrouted after': wrongAfter }),
        Faults: faults,
        Recovery: recovery,
        Drops: drops,
        Judged: judged,
        'First copies': arrivals,
        ...(order && { Order: order }),
        Memory: { peakMegabytes },
        ...(details.archived && { Archive: details.archived }),
        Result: audit,
      };
      for (const line of wrong) print(line);
      for (const [title, counts] of Object.entries(tables)) {
        print(
          '',
          title,
          ...columns(
            Object.entries(counts).map(([name, count]) => [name, String(count)]),
            '  ',
          ),
        );
      }
    }
    const archiveFails = details.archived && !archivePasses(details.archived);
    const findings =
      audit.lost + audit.misrouted + audit.unexplained + miscounted(details.drops) + (details.order?.outOfOrder ?? 0);
    process.exitCode = findings > 0 || archiveFails ? EXIT.findings : EXIT.fine;
  } finally {
    await runtime.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function whole(flag: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Error(`${flag} is ${text}. Give a whole number from ${least} to ${most}.`);
}

main().catch((error) => {
  printError(error);
  process.exitCode = EXIT.badCall;
});
