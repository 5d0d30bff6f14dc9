/** A property test's number of runs, or of cases that it must meet: a quarter in `npm test`, all in a slow test. */
export const scaled = (full) => Math.ceil(process.env.FULL_RUNS ? full : full / 4);
