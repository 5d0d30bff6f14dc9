// What one round of a trace looks for. SNS's id says nothing of a message's other copies, parts and hops. So a round
// that finds a message by that id ends at once, and a second one looks for what it has learnt.

import { isDeepStrictEqual } from 'node:util';
import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import { candidateTest } from './family';
import type { Sighting } from './types';

const MAX_OTHER_IDS = 1000;

export class Search {
  /** The message that has the id from SNS. */
  found: Sighting | undefined;
  /** Some of the ids that were passed over. */
  readonly otherIds = new Set<string>();
  readonly signal: AbortSignal;
  private readonly ended = new AbortController();
  private readonly isCandidate: (id: string) => boolean;

  constructor(
    readonly id: string,
    stopped: AbortSignal,
    readonly onRead: () => void,
    private readonly known?: Sighting,
  ) {
    this.signal = AbortSignal.any([stopped, this.ended.signal]);
    this.isCandidate = candidateTest(known?.id ?? id);
  }

  /** Called once with each message that is read. */
  wants(id: string, messageId: string): boolean {
    this.onRead();
    if (messageId === this.id || this.isCandidate(id)) return true;
    if (this.otherIds.size < MAX_OTHER_IDS) this.otherIds.add(id);
    return false;
  }

  /** Called with each message that it wants. */
  note(sighting: Sighting): void {
    if (this.known || sighting.envelope.MessageId !== this.id) return;
    this.found ??= sighting;
    this.ended.abort();
  }

  /** Whether a message with no id at all may be the known one. */
  resembles(sighting: Sighting): boolean {
    return this.known !== undefined && hasNoId(sighting) && haveSameContent(this.known, sighting);
  }
}

/** Raw delivery has lost SNS's id, and the producer gave none. */
export function hasNoId({ envelope }: Sighting): boolean {
  return envelope.TopicArn === '' && !envelope.MessageAttributes?.[RESERVED_ATTRIBUTES.id];
}

export function haveSameContent({ envelope: a }: Sighting, { envelope: b }: Sighting): boolean {
  return a.Message === b.Message && isDeepStrictEqual({ ...a.MessageAttributes }, { ...b.MessageAttributes });
}
