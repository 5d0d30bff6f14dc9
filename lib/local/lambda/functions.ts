import { AwsError, arnOf } from '../account';
import type { LocalFunction } from './function';

/** The deployed functions, by ARN. */
export class Functions extends Map<string, LocalFunction> {
  /** Every version and alias is the function as it was last deployed. */
  find(nameOrArn: string): LocalFunction {
    const arn = nameOrArn.startsWith('arn:') ? nameOrArn : arnOf('lambda', `function:${nameOrArn}`);
    const found = this.get(arn.replace(/(:function:[^:]+):.*/, '$1'));
    if (found) return found;
    throw new AwsError('ResourceNotFoundException', `No deployed template holds the function ${nameOrArn}.`);
  }
}
