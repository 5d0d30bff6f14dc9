// Where the user is. All of it is in the URL, so that reload and Back work.

import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { useLocation } from 'wouter-preact';
import { useSearch } from 'wouter-preact/use-browser-location';
import type { Session } from '../../api';

export type Params = Readonly<Record<string, string | undefined>>;

export interface Chosen {
  readonly router: Session['routers'][number];
  readonly allowRepairs: boolean;
}

export interface Place extends Chosen {
  readonly params: Params;
  /** How far back the traffic is counted. */
  readonly hours: number;
  /** Of another view, for the same router and range. */
  href(path: string, params?: Params): string;
  /** Of this view, with these changes. */
  hrefWith(changes: Params): string;
  go(href: string, options?: { readonly replace?: boolean; readonly state?: unknown }): void;
}

const RANGES = { '24h': 24, '7d': 168, '30d': 720 } as const;
export const ChosenContext = createContext<Chosen | undefined>(undefined);

export function useParams(): Params {
  return Object.fromEntries(new URLSearchParams(useSearch()));
}

export function usePlace(): Place {
  const chosen = useContext(ChosenContext) as Chosen;
  const [[path, go], params] = [useLocation(), useParams()];
  const href: Place['href'] = (to, more) => hrefOf(to, { router: chosen.router.id, range: params.range, ...more });
  const hours = Object.entries(RANGES).find(([name]) => name === params.range)?.[1] ?? RANGES['24h'];
  return { ...chosen, params, hours, href, go, hrefWith: (changes) => href(path, { ...params, ...changes }) };
}

export function hrefOf(path: string, params: Params): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${path}?${new URLSearchParams(given)}`;
}
