// The queues that hold stuck messages, as a URL and a person name them.

import type { Stuck } from '../../../operations/status/problems';
import type { Params } from './place';

export function sourceOf({ source, destination }: Params): Stuck {
  if (destination !== undefined) return { kind: 'destination', name: destination };
  return { kind: source === 'fallback' || source === 'retired' ? source : 'unmatched' };
}

export function paramsOf(source: Stuck): Params {
  return source.kind === 'destination' ? { destination: source.name } : { source: source.kind };
}

export function sourceName(source: Stuck): string {
  if (source.kind === 'destination') return `Dead letters of ${source.name}`;
  return { unmatched: 'Unmatched queue', fallback: "Router Lambda's dead letters", retired: 'Retired queues' }[
    source.kind
  ];
}
