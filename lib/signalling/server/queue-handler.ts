// The function behind the fan-out queue and the queue of departures.

import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { sqsHandler } from '../../client/consume/lambda';
import { append } from '../../util/collections';
import { type ErrorFrame, type Frame, PRESENCE_TYPES } from '../protocol';
import { FRAMES_PER_SLOT } from './buffers';
import { deliver, nudge } from './deliver';
import type { Job } from './jobs';
import { depart, evict } from './presence';
import { countRefused } from './refusal';
import { logError, type Server } from './server';
import type { Connection } from './sessions';

export type QueueHandler = (event: SQSEvent) => Promise<SQSBatchResponse>;

/** An SDK client has this many sockets. */
const PARALLEL_USERS = 50;

export function queueHandler(server: Server): QueueHandler {
  const departures = sqsHandler({
    parse: (body): Connection => JSON.parse(body),
    handler: ({ body: { user, connectionId } }) => depart(server, { user, connectionId }),
    onError: (error) => logError('A departure failed', error),
  });

  return async (event) => {
    if (!event.Records[0]?.eventSourceARN.endsWith('.fifo')) return departures(event);
    const jobs: Job[] = [];
    const batchItemFailures = event.Records.flatMap(({ body, messageId }) => {
      const job = readJob(body);
      if (job) jobs.push(job);
      return job ? [] : { itemIdentifier: messageId };
    });
    // A failure brings back the whole batch. Those who had its frames get them again, and drop them by their ids.
    for (let at = 0; at < jobs.length; at += FRAMES_PER_SLOT)
      await fanOut(server, jobs.slice(at, at + FRAMES_PER_SLOT));
    return { batchItemFailures };
  };
}

function readJob(body: string): Job | undefined {
  try {
    const job: Job = JSON.parse(body);
    if (job.v !== 1 || !Array.isArray(job.recipients)) throw new Error('It names no recipients.');
    return job;
  } catch {
    return void logError('A message in the fan-out queue is no job', 'it goes to the dead-letter queue');
  }
}

/** Each recipient's frames are stored together, so a burst costs fewer writes. */
async function fanOut(server: Server, jobs: readonly Job[]): Promise<void> {
  const byUser = new Map<string, Job[]>();
  for (const job of jobs) for (const user of job.recipients) append(byUser, user, job);
  const missed = new Map<Frame, string[]>();

  const waiting = byUser.entries();
  const work = async (): Promise<void> => {
    for (const [user, own] of waiting) {
      const frames = own.flatMap(({ frame }) => frame ?? []);
      let delivery = frames.length > 0 ? await deliver(server, user, frames) : undefined;
      if (delivery === 'full') {
        for (const frame of frames) append(missed, frame, user);
        await server.sessions.countDropped(user, frames.length);
      }
      if (delivery !== 'stored') delivery = await nudge(server, user);
      if (delivery !== 'unknown') continue;
      // The session has expired, and no departure will come for it.
      for (const to of new Set(own.map((job) => job.to))) {
        if (to.startsWith('room:')) await evict(server, to.slice('room:'.length), user);
      }
    }
  };
  // Nothing may still be running when the invocation ends.
  for (const result of await Promise.allSettled(Array.from({ length: PARALLEL_USERS }, work))) {
    if (result.status === 'rejected') throw result.reason;
  }

  for (const [{ id, type, from }, users] of missed) {
    countRefused(server.settings.name, 'buffer-full', users.length);
    if (!PRESENCE_TYPES.includes(type)) await deliver(server, from.slice('user:'.length), [bufferFull(id, users)]);
  }
}

function bufferFull(id: string, users: readonly string[]): ErrorFrame {
  const message = 'The frame did not reach these users, who have too many waiting.';
  return { type: 'error', id, code: 'buffer-full', message, users: users.map((user) => `user:${user}` as const) };
}
