// What the construct tells the functions.

import { MESSAGE_TYPES, PRESENCE_TYPES } from '../formats/signalling-frames';
import { defineRoutes } from '../routes/define';
import type { RouteTable } from '../routes/types';

/** The environment variable that holds either kind of settings, as JSON. */
export const SETTINGS_VARIABLE = 'SIGNALLING';
export const FAN_OUT = 'fan-out';
export const RATE_WINDOW_SECONDS = 10;

export interface SignallingSettings {
  readonly name: string;
  readonly types: readonly string[];
  readonly echo: boolean;
  readonly requireSharedRoom: boolean;
  readonly maxRoomSize: number;
  readonly bufferFrames: number;
  readonly bufferSeconds: number;
  readonly graceSeconds: number;
  readonly deduplicationSeconds: number;
  readonly frameRate: number;
  readonly fanOutRate: number;
  readonly stateTable: string;
  readonly seenTable: string;
  readonly topicArn: string;
  readonly departuresUrl: string;
  readonly callbackUrl: string;
}

export interface TokenSettings {
  readonly name: string;
  readonly issuer: string;
  readonly audience: string;
  readonly jwksUrl?: string | undefined;
  readonly jwks?: string | undefined;
  readonly roomsClaim: string;
}

export type RouteName = 'presence' | 'user' | 'room' | 'broadcast';

export function signallingRoutes(declared: readonly string[]): RouteTable {
  const messages = [...MESSAGE_TYPES, ...declared];
  return defineRoutes({
    headers: { type: 'string', to: 'string' },
    routes: [
      { name: 'presence', when: { type: PRESENCE_TYPES, to: { prefix: 'room:' } }, to: FAN_OUT },
      // The socket's function sends these straight out.
      { name: 'user', when: { type: messages, to: { prefix: 'user:' } }, external: true },
      { name: 'room', when: { type: messages, to: { prefix: 'room:' } }, to: FAN_OUT },
      { name: 'broadcast', when: { type: messages, to: 'broadcast' }, to: FAN_OUT },
    ],
  });
}
