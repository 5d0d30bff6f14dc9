// What goes through the router. A job names its recipients, so a frame reaches those who were members when it was
// accepted, and the work of one job is bounded. It is a stored format (docs/formats.md).

import { digest } from '../../util/digest';
import type { Frame } from '../protocol';
import type { Server } from './server';

export interface Job {
  readonly v: 1;
  readonly to: string;
  readonly recipients: readonly string[];
  /** With none, it is a roll call: it only finds out who is gone. */
  readonly frame?: Frame;
}

const RECIPIENTS_PER_JOB = 100;

/** A `%` is in no declared type, and the prefixes keep their colon, so the encoding changes no route. */
export function headersOf({ type, to }: { readonly type: string; readonly to: string }): Record<string, string> {
  return { type: encodeURI(type), to: encodeURI(to) };
}

export function publishFanOut(server: Server, frame: Frame, recipients: readonly string[]): Promise<void> {
  return publishJobs(server, frame.type, { v: 1, to: frame.to, frame, recipients });
}

export function publishRollCall(server: Server, room: string, recipients: readonly string[]): Promise<void> {
  return publishJobs(server, 'join', { v: 1, to: `room:${room}`, recipients });
}

/** The router parks it, and counts it by type. */
export async function publishUnmatched({ publisher }: Server, frame: Frame): Promise<void> {
  await publisher.publish({ headers: headersOf(frame), groupId: digest(frame.from), body: frame });
}

async function publishJobs({ publisher }: Server, type: string, job: Job): Promise<void> {
  const headers = headersOf({ type, to: job.to });
  // One group for a room, so that its members see joins, frames and leaves in one order.
  const groupId = digest(job.to === 'broadcast' ? job.frame?.from : job.to);
  for (let at = 0; at < job.recipients.length; at += RECIPIENTS_PER_JOB) {
    const recipients = job.recipients.slice(at, at + RECIPIENTS_PER_JOB);
    await publisher.publish({ headers, groupId, body: { ...job, recipients } });
  }
}
