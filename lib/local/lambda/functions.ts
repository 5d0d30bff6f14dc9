import { AwsError, arnOf } from '../account';
import type { LocalFunction } from './function';

/** The deployed functions, by ARN. */
export class Functions extends Map<string, LocalFunction> {
  find(nameOrArn: string): LocalFunction {
    const found = this.get(nameOrArn.startsWith('arn:') ? nameOrArn : arnOf('lambda', `function:${nameOrArn}`));
    if (found) return found;
    throw new AwsError('ResourceNotFoundException', `No deployed template holds the function ${nameOrArn}.`);
  }
}
