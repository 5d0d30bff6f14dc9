// A pack is one message in the hold queue (ARCHITECTURE.md). It has a header, which is all that the verifier usually
// reads, then an index, and then the envelopes as they came, so that packing neither parses nor escapes them.

import { gunzipSync } from 'node:zlib';
import { asciiJson, isObject, tryParseJson } from '../util/json';
import type { ArchivedDecision } from './archive';
import type { StoredCounts } from './counts';

/** What a message is still owed. */
export interface Owed {
  /** The destinations that were left to SNS. */
  readonly unverified?: readonly string[] | undefined;
  /** The `subscribers` destinations that it was published to, whose topics may have lacked a subscriber. */
  readonly published?: readonly string[] | undefined;
  /** The destinations whose send failed. */
  readonly unsent?: readonly string[] | undefined;
  /** It is to be routed by the verifier's table, except to these, which have it or are owed it. */
  readonly reroute?: true | undefined;
  readonly reached?: readonly string[] | undefined;
  /** Beside `reroute`: by the router's timeline, another team's subscription took it. */
  readonly taken?: true | undefined;
  /** The router had no timeline, so only the verifier can count it for other teams' subscriptions. */
  readonly recount?: true | undefined;
  readonly archive?: ArchivedDecision | undefined;
  /** How often this has been tried in vain. */
  readonly tries?: number | undefined;
}

export interface Held {
  readonly owed: Owed;
  readonly envelope: string;
  readonly groupId?: string | undefined;
  readonly traceHeader?: string | undefined;
}

export interface PackHeader {
  /** When it was held, which is after its messages were published. */
  readonly at: number;
  /** It needs a reading of SNS from after that time. */
  readonly waits: boolean;
  /** The digest of a timeline under which it is owed nothing. */
  readonly settledBy?: string | undefined;
  /** Of its messages, as the router saw them. */
  readonly counts?: StoredCounts | undefined;
  readonly unsaved?: Unsaved | undefined;
}

/** An entry of the journal of counts, whose write failed or had no reply. */
export interface Unsaved {
  readonly key: string;
  /** In base64. */
  readonly data: string;
}

/** Base64 needs no escaping on its way to SQS. The others are for one message that is too large for it. */
export type Encoding = 'base64' | 'utf8' | 'gzip';
type IndexEntry = [owed: number, bytes: number, groupId?: string, traceHeader?: string];

/** A pack with counts and no message. */
export function emptyPack(counts: Pick<PackHeader, 'counts' | 'unsaved'>): string {
  return `${headerLine({ at: Date.now(), waits: false, ...counts }, 'utf8')}{"owed":[],"messages":[]}\n`;
}

export function headerLine(header: PackHeader, encoding: Encoding): string {
  return `${asciiJson({ v: 1, ...header, encoding })}\n`;
}

/** Nothing, if the text is no pack that this release can read. */
export function readPackHeader(pack: string): (PackHeader & { readonly encoding: Encoding }) | undefined {
  const header = tryParseJson(pack.slice(0, pack.indexOf('\n') + 1));
  return isObject(header) && header.v === 1 && typeof header.at === 'number'
    ? (header as unknown as PackHeader & { readonly encoding: Encoding })
    : undefined;
}

/** Throws if the pack is damaged. */
export function readPack(pack: string): Held[] {
  const encoding = readPackHeader(pack)?.encoding;
  const stored = Buffer.from(pack.slice(pack.indexOf('\n') + 1), encoding === 'utf8' ? 'utf8' : 'base64');
  const content = encoding === 'gzip' ? gunzipSync(stored) : stored;
  let at = content.indexOf('\n') + 1;
  const index: { owed: Owed[]; messages: IndexEntry[] } = JSON.parse(content.toString('utf8', 0, at));
  const messages = index.messages.map(([owed, bytes, groupId, traceHeader]) => {
    at += bytes;
    return {
      owed: index.owed[owed] as Owed,
      envelope: content.toString('utf8', at - bytes, at),
      groupId: groupId || undefined,
      traceHeader: traceHeader || undefined,
    };
  });
  if (at !== content.length || !messages.every(({ owed }) => isObject(owed))) throw new Error('Its index is wrong.');
  return messages;
}
