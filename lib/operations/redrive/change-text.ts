import { quote } from '../../util/text';
import type { Change } from './correction';

/** For the command and for the console's page. */
export function changeText({ name, from, to }: Change): string {
  const value = (attribute: Change['from']): string =>
    attribute ? `${attribute.Type} ${quote(attribute.Value)}` : 'absent';
  return `${name}: ${value(from)} -> ${value(to)}`;
}
