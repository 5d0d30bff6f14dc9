// A repair is proposed, which runs it dry, and then confirmed. Invariant: one proposal runs for real once at most.

import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { s3Of } from '../operations/archive/client';
import { ArchiveReader, archiveOf } from '../operations/archive/reader';
import { type DiscardResult, discard } from '../operations/discard/discard';
import { type RedriveResult, redrive } from '../operations/redrive/redrive';
import { type ReplayResult, replay } from '../operations/replay/replay';
import { commandLine, flagsOf } from './command-line';
import { type JobState, type Jobs, type Reporter, remember } from './jobs';
import type { RepairRequest } from './requests';
import type { Routers, Target } from './routers';

export type RepairResult =
  | ({ readonly command: 'redrive' } & RedriveResult)
  | ({ readonly command: 'discard' } & DiscardResult)
  | ({ readonly command: 'replay' } & ReplayResult);

export interface Repair {
  readonly id: string;
  readonly router: string;
  readonly proposedAt: string;
  readonly request: RepairRequest;
  /** Where `discard` keeps the messages. The server chooses it, so a page can write to no other file. */
  readonly save: string | undefined;
  commandLine: string;
  readonly dryRun: JobState<RepairResult>;
  run?: JobState<RepairResult>;
}

interface Settings {
  readonly save: string | undefined;
  readonly dryRun?: boolean;
  readonly rate?: number | undefined;
}

const MAX_REMEMBERED = 200;
const FRESH_MINUTES = 15;

export class Repairs {
  private readonly byId = new Map<string, Repair>();
  /** By router. */
  private readonly lastRun = new Map<string, JobState<RepairResult>>();

  constructor(
    private readonly routers: Routers,
    private readonly jobs: Jobs,
  ) {}

  /** The latest first. */
  of(router: string): Repair[] {
    return [...this.byId.values()].filter((repair) => repair.router === router).reverse();
  }

  get(id: string): Repair {
    const repair = this.byId.get(id);
    if (repair) return repair;
    throw new Error('This console has no such repair. It remembers only its own, so it may have been restarted.');
  }

  /** Whether a repair has changed the router's queues since then, or is changing them. */
  hasRunSince(router: string, time: string): boolean {
    const last = this.lastRun.get(router);
    return last !== undefined && (last.endedAt === undefined || last.endedAt > time);
  }

  propose(target: Target, request: RepairRequest): Repair {
    const same = JSON.stringify(request);
    const underWay = this.of(target.id).find((each) => !each.dryRun.endedAt && JSON.stringify(each.request) === same);
    if (underWay) return underWay;
    const [id, proposedAt] = [randomUUID(), new Date().toISOString()];
    const save =
      request.command === 'discard'
        ? resolve(`discarded-${proposedAt.replace(/[-:]|\..*/g, '')}-${id.slice(0, 4)}.jsonl`)
        : undefined;
    const dryRun = this.jobs.start(target.id, (reporter) => run(target, request, { save, dryRun: true }, reporter));
    const repair = {
      id,
      router: target.id,
      proposedAt,
      request,
      save,
      dryRun,
      commandLine: lineOf(target, request, { save }),
    };
    return remember(this.byId, id, repair, MAX_REMEMBERED);
  }

  /** Why its dry run no longer says what it would do, if it does not. */
  objection({ router, dryRun: { state, stopped, endedAt = '', result } }: Repair): string | undefined {
    if (state !== 'done' || stopped || result?.error) return 'The dry run has not run to its end.';
    if (this.hasRunSince(router, endedAt)) return 'Another repair has run since this dry run.';
    const isOld = Date.now() - Date.parse(endedAt) > FRESH_MINUTES * 60_000;
    return isOld ? `The dry run is over ${FRESH_MINUTES} minutes old.` : undefined;
  }

  /** It does not wait for anything, so a second request finds the run that the first has begun. */
  confirm(id: string, rate: number | undefined): Repair {
    const repair = this.get(id);
    if (repair.run) return repair;
    const objection = this.objection(repair);
    if (objection) throw new Error(`${objection} Run it dry again.`);
    const { router, request, save } = repair;
    repair.run = this.jobs.start(router, async (reporter) => {
      const target = await this.routers.find(router);
      repair.commandLine = lineOf(target, request, { save, rate });
      return run(target, request, { save, rate }, reporter);
    });
    this.lastRun.set(router, repair.run);
    return repair;
  }
}

function lineOf({ flags, table }: Target, request: RepairRequest, settings: Settings): string {
  const { destination } = flagsOf(request);
  const usesTable = request.command === 'replay' || (request.command === 'redrive' && destination === undefined);
  return commandLine(request.command, usesTable && table ? [table.file] : [], {
    ...flagsOf(request),
    ...settings,
    ...flags,
  });
}

async function run(
  target: Target,
  request: RepairRequest,
  settings: Settings,
  reporter: Reporter,
): Promise<RepairResult> {
  const { aws, manifest, table, waits } = target;
  const { signal, onWarning, onProgress: count } = reporter;
  const options = { ...flagsOf(request), ...settings, ...waits, table, signal, onWarning };
  switch (request.command) {
    case 'redrive': {
      const onProgress = ({ redriven }: { redriven: number }): void => count(redriven);
      return { command: 'redrive', ...(await redrive(aws, manifest, { ...options, onProgress })) };
    }
    case 'discard': {
      const onProgress = ({ discarded }: { discarded: number }): void => count(discarded);
      return { command: 'discard', ...(await discard(aws, manifest, { ...options, onProgress })) };
    }
    case 'replay': {
      const { destination, since, until, resume } = request;
      if (since >= until)
        throw new Error(`The range begins at ${since}, which is not before its end. Give an earlier time.`);
      const reader = new ArchiveReader(s3Of(aws), archiveOf(manifest), { onProblem() {} });
      const onProgress = ({ replayed }: { replayed: number }): void => count(replayed);
      const from = resume ?? { since, until };
      return {
        command: 'replay',
        ...(await replay(aws, manifest, reader, { ...options, destination, from, onProgress })),
      };
    }
  }
}
