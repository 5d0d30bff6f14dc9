import { quote } from '../routes/text';

export function checkWhole(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new RangeError(`${name} is ${quote(value)}. Give a whole number from ${least} to ${most}.`);
}
