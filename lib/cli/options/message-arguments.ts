import { messageAt, sourceAt } from '../../analysis/samples/locations';
import type { Sample } from '../../analysis/samples/sample';
import type { Field } from '../../routes/table';
import { shellWord } from '../../util/text';
import { formatHeaderArguments, NO_HEADERS } from './header-arguments';

/** A sample that is keyed by location, as arguments for `explain`. */
export function formatMessageArguments(sample: Sample, declared: readonly Field[] = []): string {
  const { body = '{}', subject } = messageAt(sample);
  const attributes = Object.entries(sample).filter(([location]) => sourceAt(location).kind === 'attribute');
  const words = [
    attributes.length > 0 && formatHeaderArguments(Object.fromEntries(attributes), declared),
    subject !== undefined && `--subject ${shellWord(subject)}`,
    body !== '{}' && `--body ${shellWord(body)}`,
  ];
  return words.filter(Boolean).join(' ') || NO_HEADERS;
}
