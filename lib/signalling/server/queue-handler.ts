// The function behind the fan-out queue and the queue of departures.

import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { sqsHandler } from '../../client';
import { type ErrorFrame, type Frame, PRESENCE_TYPES } from '../../formats/signalling-frames';
import { decodeDeparture, decodeJob, type Job } from '../../formats/signalling-messages';
import { append, chunks } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';
import { FRAMES_PER_SLOT } from './buffers';
import { deliver, sendPong } from './deliver';
import { depart, evict } from './presence';
import { countRefused, logError } from './refusal';
import type { Server } from './server';

export type QueueHandler = (event: SQSEvent) => Promise<SQSBatchResponse>;

/** An SDK client has this many sockets. */
const MAX_CONCURRENT_USERS = 50;

export function queueHandler(server: Server): QueueHandler {
  const departures = sqsHandler({
    reportBatchItemFailures: true,
    parse: decodeDeparture,
    handler: ({ body: { user, connectionId } }) => depart(server, { user, connectionId }),
    onError: (error) => logError('A departure failed', error),
  });

  return async (event) => {
    if (!event.Records[0]?.eventSourceARN.endsWith('.fifo')) return departures(event);
    const jobs: Job[] = [];
    const batchItemFailures = event.Records.flatMap(({ body, messageId }) => {
      const job = decodeJob(body);
      if (job) jobs.push(job);
      else logError('A message in the fan-out queue is no job', 'it goes to the dead-letter queue');
      return job ? [] : { itemIdentifier: messageId };
    });
    // A failure brings back the whole batch. Those who had its frames get them again, and drop them by their ids.
    for (const chunk of chunks(jobs, FRAMES_PER_SLOT)) await fanOut(server, chunk);
    return { batchItemFailures };
  };
}

/** Each recipient's frames are stored together, so a burst costs fewer writes. */
async function fanOut(server: Server, jobs: readonly Job[]): Promise<void> {
  const byUser = new Map<string, Job[]>();
  for (const job of jobs) for (const user of job.recipients) append(byUser, user, job);
  const missed = new Map<Frame, string[]>();

  await mapConcurrently([...byUser], MAX_CONCURRENT_USERS, async ([user, own]) => {
    const frames = own.flatMap(({ frame }) => frame ?? []);
    let delivery = frames.length > 0 ? await deliver(server, user, frames) : undefined;
    if (delivery === 'full') {
      for (const frame of frames) append(missed, frame, user);
      await server.sessions.countDropped(user, frames.length);
    }
    if (delivery !== 'stored') delivery = await sendPong(server, user);
    if (delivery !== 'unknown') return;
    // The session has expired, and no departure will come for it.
    for (const to of new Set(own.map((job) => job.to))) {
      if (to.startsWith('room:')) await evict(server, to.slice('room:'.length), user);
    }
  });

  for (const [{ id, type, from }, users] of missed) {
    countRefused(server.settings.name, 'buffer-full', users.length);
    if (!PRESENCE_TYPES.includes(type)) await deliver(server, from.slice('user:'.length), [bufferFull(id, users)]);
  }
}

function bufferFull(id: string, users: readonly string[]): ErrorFrame {
  const message = 'The frame did not reach these users, who have too many waiting.';
  return { type: 'error', id, code: 'buffer-full', message, users: users.map((user) => `user:${user}` as const) };
}
