// The messages in the signalling server's fan-out and departure queues (docs/formats.md).

import { sqsJson } from '../util/json';
import type { Frame } from './signalling-frames';

export interface Job {
  readonly to: string;
  readonly recipients: readonly string[];
  /** With none, it is a presence check, which only finds out who is gone. */
  readonly frame?: Frame;
}

export interface Connection {
  readonly user: string;
  readonly connectionId: string;
}

export const encodeMessage = (message: Job | Connection): string => sqsJson({ v: 1, ...message }) as string;

export const decodeDeparture = (body: string): Connection => JSON.parse(body);

export function decodeJob(body: string): Job | undefined {
  try {
    const job = JSON.parse(body);
    return job.v === 1 && Array.isArray(job.recipients) ? job : undefined;
  } catch {
    return undefined;
  }
}
