/** One route for each way that a message can go. */
export const TABLE = {
  headers: { type: 'string', amount: 'number' },
  routes: [
    { name: 'native', when: { type: 'native' }, to: 'native' },
    { name: 'coded', when: { type: { regex: 'code+d' } }, to: 'coded' },
    { name: 'untyped', when: { type: { exists: false } }, to: 'untyped' },
    { name: 'ping', when: { type: 'ping' }, drop: true },
    { name: 'theirs', when: { type: 'theirs' }, external: true },
  ],
};
