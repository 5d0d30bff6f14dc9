import type { Envelope } from '../aws/envelope';

let [text, time] = ['', Number.NaN];

/** Deciding and counting ask this of one message in turn, and parsing a time takes as long as matching it. */
export function publishedAt({ Timestamp }: Envelope): number {
  if (Timestamp !== text) {
    text = Timestamp;
    time = Date.parse(Timestamp);
  }
  return time;
}
