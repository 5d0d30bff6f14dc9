import { expect, it } from 'vitest';
import { missingFrom, RELEASES } from './build';
import { devFields } from './scenarios/dev';
import { today } from './today';

it.each(RELEASES)('keeps the JSON fields of the dev command of release %s', async (release) => {
  expect(missingFrom(await devFields(today), release, 'json-fields/dev.txt')).toEqual([]);
});
