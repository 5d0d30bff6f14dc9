// The value that a skipped resource gives for its name and its attributes.

const PREFIX = 'skipped--';
const PLACEHOLDER = new RegExp(`${PREFIX}([\\w-]+)--(\\w+)`);

export function placeholderOf(stackName: string, logicalId: string): string {
  return `${PREFIX}${stackName}--${logicalId}`;
}

export function isPlaceholder(value: unknown): boolean {
  return String(value).includes(PREFIX);
}

/** `STACK/LOGICAL_ID` of the first placeholder in the text. */
export function skippedIn(text: string): string | undefined {
  return PLACEHOLDER.exec(text)?.slice(1).join('/');
}
