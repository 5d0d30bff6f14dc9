// What a release stored, as a file that is short and can be loaded into another runtime on another day.

import { readFixture } from './build';

const MILLISECONDS = ['until', 'connectedAt', 'writtenAt'];

export function storedText(stored, endpoint) {
  return JSON.stringify({ recordedAt: Date.now(), ...stored }, null, 2)
    .replaceAll(endpoint, '<endpoint>')
    .replace(/x{1000,}/g, (run) => `<${run.length} x>`);
}

/** The times in DynamoDB items move forward, so that each has as long to live as when it was recorded. */
export function readStored(release, name, endpoint = '') {
  const text = readFixture(release, `stored/${name}.json`)
    .replaceAll('<endpoint>', endpoint)
    .replace(/<(\d+) x>/g, (_, length) => 'x'.repeat(Number(length)));
  const age = Date.now() - JSON.parse(text).recordedAt;
  return JSON.parse(text, (key, value) => {
    const shift = MILLISECONDS.includes(key) ? age : key === 'expires' ? Math.ceil(age / 1000) : undefined;
    return shift === undefined ? value : { N: String(Number(value.N) + shift) };
  });
}
