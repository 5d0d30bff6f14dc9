// Accounts for every message in two bytes: a bit for each place that a table names for it, and two flags.

import { TOPIC, UNMATCHED } from './table';
import { type Content, identify, type Sent, type Traffic } from './traffic';

export interface Audit {
  readonly published: number;
  readonly lost: number;
  readonly misrouted: number;
  readonly duplicates: number;
}

/** A message as a queue holds it, out of its envelope. */
export interface Copy {
  readonly body: string;
  readonly attributes: Readonly<Record<string, { readonly Type: string; readonly Value: string }>>;
  readonly group?: string | undefined;
}

/** The first copy to reach one of its places. */
export interface Arrival {
  readonly message: Sent;
  readonly piece: number | undefined;
}

const IN_WINDOW = 1 << 15;
const STRAYED = 1 << 14;
const MAX_NAMED = 10;

export class Ledger {
  /** The first few things that went wrong. */
  readonly wrong: string[] = [];
  /** How many first copies each queue got. Parts and hops count under those words as well. */
  readonly arrivals: Record<string, number> = {};
  private readonly marks: Uint16Array;
  private duplicates = 0;
  private unknown = 0;

  constructor(private readonly traffic: Pick<Traffic, 'count' | 'at'>) {
    this.marks = new Uint16Array(traffic.count);
  }

  record(queue: string, copy: Copy): Arrival | undefined {
    const { number, piece } = identify(copy.body);
    if (!(number < this.traffic.count)) {
      this.unknown++;
      return this.note(`${queue} holds what nobody published: ${JSON.stringify(copy)}`);
    }
    const message = this.traffic.at(number);
    const place = piece === undefined ? queue : `${queue}#${piece}`;
    const bit = bitOf(message, place);
    const intact = isIntact(copy, piece === undefined ? message : message.pieces?.contents[piece], queue);
    if (!intact || !bit) {
      if (intact && !message.wellFormed) return undefined;
      this.mark(number, STRAYED);
      return this.note(`Message ${number} is in ${place}${intact ? '' : `, altered: ${JSON.stringify(copy)}`}.`);
    }
    if (this.mark(number, bit)) return void this.duplicates++;
    for (const name of message.pieces && piece !== undefined ? [queue, `${message.pieces.kind}s`] : [queue])
      this.arrivals[name] = (this.arrivals[name] ?? 0) + 1;
    return { message, piece };
  }

  /** The message was published in the drift window. */
  markWindow(number: number): void {
    this.mark(number, IN_WINDOW);
  }

  /** `drifting` may miss the messages of the window. `report` hears of each message that is lost or misrouted. */
  close(drifting: string, report: (number: number) => void) {
    const driftWindow = { published: 0, lost: 0 };
    let [lost, misrouted] = [0, this.unknown];
    for (const [number, marks] of this.marks.entries()) {
      const message = this.traffic.at(number);
      const has = (place: string): boolean => (marks & bitOf(message, place)) !== 0;
      const inWindow = (marks & IN_WINDOW) !== 0;
      const excused = inWindow && message.new.includes(drifting) && !has(drifting);
      const hasAll = (places: readonly string[]): boolean =>
        places.every((place) => has(place) || (excused && place === drifting));
      // The redrive was by the new table, so only that table can leave a message unmatched.
      const isLost = !hasAll(message.new) && (message.old.includes(UNMATCHED) || !hasAll(message.old));
      const isMisrouted = (marks & STRAYED) !== 0;
      if (isLost) {
        const found = [...new Set([...message.old, ...message.new])].filter(has);
        this.note(`Message ${number} belongs in [${message.old}] or [${message.new}], and is in [${found}].`);
      }
      if (isLost || isMisrouted) report(number);
      lost += Number(isLost);
      misrouted += Number(isMisrouted);
      driftWindow.published += Number(inWindow);
      driftWindow.lost += Number(excused);
    }
    const audit: Audit = { published: this.traffic.count, lost, misrouted, duplicates: this.duplicates };
    return { audit, driftWindow };
  }

  note(line: string): undefined {
    if (this.wrong.length < MAX_NAMED) this.wrong.push(line);
  }

  /** Gives whether it was marked already. */
  private mark(number: number, bit: number): boolean {
    const before = this.marks[number] ?? 0;
    this.marks[number] = before | bit;
    return (before & bit) !== 0;
  }
}

/** 0 for a place that neither table names. */
function bitOf(message: Sent, place: string): number {
  const at = [...message.old, ...message.new].indexOf(place);
  return at < 0 ? 0 : 1 << at;
}

export function isIntact({ body, attributes }: Copy, expected: Content | undefined, queue?: string): boolean {
  if (expected?.body !== body) return false;
  const headers = Object.entries(queue === TOPIC ? { ...expected.headers, 'sns-router.hops': 1 } : expected.headers);
  return (
    headers.length === Object.keys(attributes).length &&
    headers.every(([name, value]) => {
      const { Type, Value } = attributes[name] ?? {};
      return Value === String(value) && Type === (typeof value === 'number' ? 'Number' : 'String');
    })
  );
}
