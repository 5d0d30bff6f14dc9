import { AwsError, arnOf } from '../account';
import type { LocalFunction } from './function';

/** Every version and alias is the function as it was last deployed. */
function unqualifiedArn(nameOrArn: string): string {
  const arn = nameOrArn.startsWith('arn:') ? nameOrArn : arnOf('lambda', `function:${nameOrArn}`);
  return arn.replace(/(:function:[^:]+):.*/, '$1');
}

/** The deployed functions, by ARN. */
export class Functions extends Map<string, LocalFunction> {
  holds(nameOrArn: string): boolean {
    return this.has(unqualifiedArn(nameOrArn));
  }

  find(nameOrArn: string): LocalFunction {
    const found = this.get(unqualifiedArn(nameOrArn));
    if (found) return found;
    throw new AwsError('ResourceNotFoundException', `No deployed template holds the function ${nameOrArn}.`);
  }
}
