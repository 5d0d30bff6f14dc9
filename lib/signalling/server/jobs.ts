// What goes through the router. A job names its recipients, so a frame reaches those who were members when it was
// accepted, and the work of one job is bounded.

import type { Frame } from '../../formats/signalling-frames';
import { encodeMessage, type Job } from '../../formats/signalling-messages';
import { chunks } from '../../util/collections';
import { digest } from '../../util/digest';
import type { Server } from './server';

const RECIPIENTS_PER_JOB = 100;

/** A `%` is in no declared type, and the prefixes keep their colon, so the encoding changes no route. */
export function headersOf({ type, to }: { readonly type: string; readonly to: string }): Record<string, string> {
  return { type: encodeURI(type), to: encodeURI(to) };
}

export function publishFanOut(server: Server, frame: Frame, recipients: readonly string[]): Promise<void> {
  return publishJobs(server, frame.type, { to: frame.to, frame, recipients });
}

export function publishPresenceCheck(server: Server, room: string, recipients: readonly string[]): Promise<void> {
  return publishJobs(server, 'join', { to: `room:${room}`, recipients });
}

/** The router parks it, and counts it by type. */
export async function publishUnmatched({ publisher }: Server, frame: Frame): Promise<void> {
  await publisher.publish({ headers: headersOf(frame), groupId: digest(frame.from), body: frame });
}

async function publishJobs({ publisher }: Server, type: string, job: Job): Promise<void> {
  const headers = headersOf({ type, to: job.to });
  // One group for a room, so that its members see joins, frames and leaves in one order.
  const groupId = digest(job.to === 'broadcast' ? job.frame?.from : job.to);
  for (const recipients of chunks(job.recipients, RECIPIENTS_PER_JOB)) {
    await publisher.publish({ headers, groupId, body: encodeMessage({ ...job, recipients }) });
  }
}
