/** Loaded on first use: the engine is large, and most tables have no regex. */
export function re2js(): typeof import('re2js') {
  return require('re2js');
}
