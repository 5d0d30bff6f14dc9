import type { Envelope } from '../aws/envelope';

/** As SNS writes it: `2026-03-01T09:30:` and then `15.250Z`. */
const SNS_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d\.\d{3}Z$/;
const SECONDS_AT = 17;
const last = { text: '', time: Number.NaN };
let minute = { text: '-', time: Number.NaN };

/** `Date.parse`, which takes longer than matching a message, and so runs once for each minute. */
export function publishedAt({ Timestamp: text }: Envelope): number {
  if (text !== last.text) {
    last.text = text;
    last.time = SNS_TIME.test(text) ? snsTime(text) : Date.parse(text);
  }
  return last.time;
}

function snsTime(text: string): number {
  const start = text.slice(0, SECONDS_AT);
  if (start !== minute.text) minute = { text: start, time: Date.parse(`${start}00Z`) };
  const digit = (at: number): number => text.charCodeAt(SECONDS_AT + at) - 48;
  return minute.time + digit(0) * 10_000 + digit(1) * 1000 + digit(3) * 100 + digit(4) * 10 + digit(5);
}
