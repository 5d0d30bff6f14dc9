import { quote } from './text';

export function checkInteger(name: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new RangeError(`${name} is ${quote(value)}. Give a whole number from ${min} to ${max}.`);
}
