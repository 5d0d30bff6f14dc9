// One method for each of the page's requests. Only `start: true`, `propose` and `confirm` read a queue or the archive.

import type { Envelope } from '../aws/envelope';
import { HOUR_MILLIS } from '../formats/counts';
import { deployedRouter } from '../operations/explain/deployed';
import { type Explained, explainer } from '../operations/explain/explanation';
import { envelopeWith, parseMessageArguments } from '../operations/explain/message';
import type { PeekedMessage } from '../operations/queues/peek';
import { withAges } from '../operations/status/ages';
import { type RaisedAlarm, raisedAlarms } from '../operations/status/alarms';
import { unreadQueues } from '../operations/status/depths';
import { noticesOf, type Problem, problemsOf } from '../operations/status/problems';
import { type RouterStatus, routerStatus } from '../operations/status/status';
import { traceMessage } from '../operations/trace/trace';
import type { Trace } from '../operations/trace/types';
import { readTraffic, type Traffic } from '../operations/traffic/traffic';
import { spellingWarnings } from '../routes/parse-headers';
import { readHeaderList } from '../routes/read-table';
import type { Field } from '../routes/table';
import { messageOf } from '../util/text';
import { commandLine } from './command-line';
import { type JobState, Jobs, remember } from './jobs';
import { type Reading, readQueues } from './reading';
import { type Repair, Repairs } from './repairs';
import type { Requests } from './requests';
import { type RouterOptions, Routers } from './routers';

export interface ConsoleOptions extends RouterOptions {
  readonly allowRepairs: boolean;
}

export interface Session {
  readonly allowRepairs: boolean;
  readonly routers: readonly {
    readonly id: string;
    readonly stack: string;
    readonly topicArn: string;
    readonly isLocal: boolean;
    readonly hasArchive: boolean;
    readonly typeHeader: string;
    readonly headers: readonly Field[];
  }[];
}

export interface Overview {
  readonly status: RouterStatus;
  readonly alarms: readonly RaisedAlarm[];
  readonly problems: readonly Problem[];
  readonly notices: readonly string[];
  /** What could not be read, and why. While there is any, all may not be well. */
  readonly unread: Readonly<Record<string, string>>;
}

export type RepairView = Repair & { readonly objection: string | undefined };

export class Forbidden extends Error {}

const MAX_ROUTES_LISTED = 50;
const REMEMBERED = { readings: 5, traces: 50 };

export class Api {
  private readonly jobs = new Jobs();
  private readonly routers: Routers;
  private readonly allRepairs: Repairs;
  private readonly readings = new Map<string, { router: string; job: JobState<Reading>; kept: PeekedMessage[] }>();
  private readonly traces = new Map<string, JobState<Trace>>();

  constructor(private readonly options: ConsoleOptions) {
    this.routers = new Routers(options);
    this.allRepairs = new Repairs(this.routers, this.jobs);
  }

  async session(_: Requests['session']): Promise<Session> {
    const routers = (await this.routers.all()).map(({ id, aws, manifest }) => ({
      id,
      stack: manifest.stackName,
      topicArn: manifest.topicArn,
      isLocal: aws.endpoint !== undefined,
      hasArchive: manifest.archive !== undefined,
      typeHeader: manifest.typeHeader,
      headers: readHeaderList(manifest.headers),
    }));
    return { allowRepairs: this.options.allowRepairs, routers };
  }

  async overview({ router }: Requests['overview']): Promise<Overview> {
    const { aws, manifest } = await this.routers.find(router);
    const [status, alarms] = await Promise.all([
      routerStatus(aws, manifest).then((found) => withAges(aws, found)),
      raisedAlarms(aws, manifest).catch(messageOf),
    ]);
    const queues = unreadQueues(status);
    const errors = [
      ['alarms', 'The alarms', typeof alarms === 'string' ? alarms : undefined],
      ['queues', `${queues.length} of the queues`, queues[0]],
      ['drift', "The router's subscriptions", status.drift.error],
      ['subscribers', 'Other subscribers', status.deliveries.error ?? status.discovery?.error],
      ['claims', 'The claims', status.claims?.error],
      ['retired', 'The retired queues', status.retiredError],
      ['ages', "The messages' ages", status.ageError],
    ].filter(([, , error]) => error);
    return {
      status,
      alarms: typeof alarms === 'string' ? [] : alarms,
      problems: problemsOf(status),
      notices: noticesOf(status),
      unread: Object.fromEntries(errors.map(([key, what, error]) => [key, `${what} could not be read. ${error}`])),
    };
  }

  async traffic({ router, hours, type, receiver }: Requests['traffic']): Promise<Traffic> {
    const { aws, manifest } = await this.routers.find(router);
    const [since, until] = [Date.now() - hours * HOUR_MILLIS, Date.now()].map((time) =>
      new Date(time).toISOString(),
    ) as [string, string];
    const [types, receivers] = [type, receiver].map((value) => (value === undefined ? undefined : [value]));
    return readTraffic(aws, manifest, { since, until, types, receivers });
  }

  async explain({
    router,
    headers,
    body,
    subject,
  }: Requests['explain']): Promise<Explained & { warnings: string[]; commandLine: string }> {
    const { manifest, flags, table } = await this.routers.find(router);
    const declared = readHeaderList(manifest.headers);
    const message = parseMessageArguments(headers, declared, { body, subject });
    return {
      ...(await this.explained(router, envelopeWith(message))),
      warnings: spellingWarnings(message.attributes ?? {}, declared),
      commandLine: commandLine('explain', [...(table ? [table.file] : []), ...headers], { body, subject, ...flags }),
    };
  }

  /** The last reading, if there is one. It is `outdated` once a repair has run. */
  reading({ router, source, start }: Requests['reading']): (JobState<Reading> & { outdated: boolean }) | null {
    const key = JSON.stringify([router, source.kind, 'name' in source && source.name]);
    let job = this.readings.get(key)?.job;
    if (start && (!job || job.endedAt)) {
      const kept: PeekedMessage[] = [];
      job = this.jobs.start(router, async (reporter) =>
        readQueues(await this.routers.find(router), source, kept, reporter),
      );
      remember(this.readings, key, { router, job, kept }, REMEMBERED.readings);
    }
    return job
      ? { ...job, outdated: job.endedAt !== undefined && this.allRepairs.hasRunSince(router, job.endedAt) }
      : null;
  }

  /** `explained` is text where the table cannot be had, as the message is still worth showing. */
  async message({
    job,
    index,
  }: Requests['message']): Promise<PeekedMessage & { explained: Explained | string; readAt: string | undefined }> {
    const reading = [...this.readings.values()].find((each) => each.job.id === job);
    const message = reading?.kept[index];
    if (!message)
      throw new Error('This message is from an earlier reading of the queue. Go back, and open it from the list.');
    return {
      ...message,
      readAt: reading.job.endedAt,
      explained: await this.explained(reading.router, message.envelope).catch(messageOf),
    };
  }

  /** The last trace of that id, if there is one. */
  trace({ router, id, since, start }: Requests['trace']): JobState<Trace> | null {
    const key = JSON.stringify([router, id]);
    const last = this.traces.get(key);
    if (!start || (last && !last.endedAt)) return last ?? null;
    const job = this.jobs.start(router, async (reporter) => {
      const { aws, manifest, waits } = await this.routers.find(router);
      return traceMessage(aws, manifest, id, { ...waits, ...reporter, since });
    });
    return remember(this.traces, key, job, REMEMBERED.traces);
  }

  stop({ job }: Requests['stop']): null {
    this.jobs.stop(job);
    return null;
  }

  repairs({ router }: Requests['repairs']): Repair[] {
    return this.allowedRepairs().of(router);
  }

  async propose({ router, repair }: Requests['propose']): Promise<Repair> {
    const repairs = this.allowedRepairs();
    return repairs.propose(await this.routers.find(router), repair);
  }

  repair({ id }: Requests['repair']): RepairView {
    const repair = this.allowedRepairs().get(id);
    return { ...repair, objection: repair.run ? undefined : this.allRepairs.objection(repair) };
  }

  confirm({ id, rate }: Requests['confirm']): RepairView {
    return { ...this.allowedRepairs().confirm(id, rate), objection: undefined };
  }

  close(): Promise<void> {
    return this.jobs.close();
  }

  private allowedRepairs(): Repairs {
    if (this.options.allowRepairs) return this.allRepairs;
    throw new Forbidden('This console only reads. To repair from it, start it with --allow-repairs.');
  }

  private async explained(router: string, envelope: Envelope): Promise<Explained> {
    const { aws, manifest, table } = await this.routers.find(router);
    return explainer(await deployedRouter(aws, manifest, table?.routes), MAX_ROUTES_LISTED)(envelope);
  }
}
