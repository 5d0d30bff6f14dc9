// What today's build shows when it is deployed and used, held against what each release showed.

import { beforeAll, describe, expect, it } from 'vitest';
import { missingFrom, RELEASES } from './build';
import { exercise } from './scenarios';
import { today } from './today';

let seen: Awaited<ReturnType<typeof exercise>>;
beforeAll(async () => {
  seen = await exercise(today);
}, 120_000);

describe.each(RELEASES)('release %s', (release) => {
  it('keeps the JSON fields and exit statuses of the commands that call AWS', () => {
    expect(missingFrom(seen.router.fields, release, 'json-fields/stack.txt')).toEqual([]);
  });

  it("keeps the fields of the signalling server's frames", () => {
    expect(missingFrom(seen.signalling.fields, release, 'json-fields/frames.txt')).toEqual([]);
  });

  it('keeps the names and dimensions of its metrics', () => {
    expect(missingFrom(seen.metrics, release, 'metrics.txt')).toEqual([]);
  });
});
