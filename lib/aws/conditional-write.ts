/** What a conditional write to DynamoDB returned, or `undefined` if its condition did not hold. */
export async function conditional<T>(write: Promise<T>): Promise<T | undefined> {
  try {
    return await write;
  } catch (error) {
    if ((error as Error).name === 'ConditionalCheckFailedException') return undefined;
    throw error;
  }
}

/** The `ExpressionAttributeNames` of an expression in which `#x` is the attribute `x`, unless `names` has an `x`. */
export function expressionNames(expression: string, names: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(
    [...expression.matchAll(/#(\w+)/g)].map(([word, name = '']) => [word, names[name] ?? name]),
  );
}
