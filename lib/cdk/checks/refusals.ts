// How a construct refuses what it is given. The error starts with the construct's path.

import type { Construct } from 'constructs';

export function fail(scope: Construct, message: string): never {
  throw new Error(`${scope.node.path}: ${message}`);
}
