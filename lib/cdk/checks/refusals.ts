// How a construct refuses what it is given. The error starts with the construct's path.

import { type Duration, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { quote } from '../../util/text';

export function fail(scope: Construct, message: string): never {
  throw new Error(`${scope.node.path}: ${message}`);
}

export function wholeNumber(scope: Construct, prop: string, value: number, min: number, max?: number): number {
  if (Token.isUnresolved(value)) fail(scope, `${prop} holds a CDK token. Give a number that is known at synth.`);
  if (Number.isInteger(value) && value >= min && value <= (max ?? value)) return value;
  const range = max === undefined ? `of ${min} or more` : `from ${min} to ${max}`;
  fail(scope, `${prop} is ${quote(value)}. Give a whole number ${range}.`);
}

/** It goes by a method, as an app can hold two copies of the CDK. */
export function checkDuration(scope: Construct, prop: string, value: Duration, example: string): void {
  if (typeof value?.toSeconds !== 'function')
    fail(scope, `${prop} must be a Duration, such as ${example}, but is ${quote(value)}.`);
}

export function knownSeconds(scope: Construct, prop: string, value: Duration, example: string): number {
  checkDuration(scope, prop, value, example);
  if (value.isUnresolved()) fail(scope, `${prop} holds a CDK token. Give a duration that is known at synth.`);
  return value.toSeconds({ integral: false });
}

/** For a name that becomes a dimension of metrics. */
export function checkName(scope: Construct, prop: string, name: string | undefined): void {
  if (name !== undefined && (Token.isUnresolved(name) || !/^[!-~][ -~]{0,254}$/.test(name)))
    fail(scope, `${prop} is ${quote(name)}. Give 1 to 255 printable ASCII characters, known at synth.`);
}
