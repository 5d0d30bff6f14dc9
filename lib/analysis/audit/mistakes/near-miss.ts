// A topic that is named in text may be outside the templates. One that is nearly a topic of theirs may be misspelt.

import { quote } from '../../../util/text';
import { parseArn } from '../arns';
import type { References } from '../references';
import type { Unread } from '../subscriptions';
import { misspelt } from './names';

const IMPORTED = /^\$\{import (.*)\}$/s;

/** `arn` is the subscription's topic, as `References` writes it. */
export function nearMiss(name: string, arn: string, references: References): Unread | undefined {
  const imported = IMPORTED.exec(arn)?.[1];
  const given = imported ?? parseArn(arn)?.name;
  if (given === undefined || references.declared.has(arn)) return undefined;
  const topics = (): string[] =>
    [...references.declared.keys()].map(parseArn).flatMap((each) => (each?.service === 'sns' ? each.name : []));
  const known = imported ? references.exportNames : topics();
  const meant = misspelt(given, known, 1);
  if (meant === undefined) return undefined;
  const why = `No template here has the ${imported ? 'export' : 'topic'} ${quote(given)}. Did you mean ${quote(meant)}?`;
  // As it is written, it fills no gap of the topic that may be meant.
  return { name, why, topics: [] };
}
