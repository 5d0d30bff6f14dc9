import { isObject } from '../util/json';

/** Whether a policy has a key inside a key, which SNS allows only in the body scope. The policy need not be valid. */
export function isNested(policy: unknown): boolean {
  const pending = [policy];
  for (const each of pending) {
    for (const [key, value] of isObject(each) ? Object.entries(each) : []) {
      if (key !== '$or' && isObject(value)) return true;
      if (key === '$or' && Array.isArray(value)) for (const branch of value) pending.push(branch);
    }
  }
  return false;
}
