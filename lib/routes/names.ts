/** Why SNS or SQS would refuse this as the name of a message attribute, if they would. */
export function attributeNameProblem(name: string): string | undefined {
  if (!/^[\w.-]{1,256}$/.test(name)) return 'Use 1 to 256 letters, digits, "_", "-" or ".".';
  if (/^\.|\.\.|\.$/.test(name)) return 'It may not start or end with a dot, or hold two in a row.';
  if (/^(aws|amazon)\./i.test(name)) return 'The prefixes "AWS." and "Amazon." are reserved.';
  return undefined;
}
