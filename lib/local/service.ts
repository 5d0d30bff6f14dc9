// The contract between the runtime and a service. A service gets a context, and gives API actions, resource types, or
// both. To add one, write a function that returns a `Service`, and list it in runtime.ts.

import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type AwsError, unsupported } from './account';
import type { Metrics } from './cloudwatch/metrics';
import type { ApiCall, Faults, RuntimeEvent, SkippedResource } from './events';
import type { Access, Caller } from './iam/access';
import type { SkippedReaders } from './skipped-readers';

/** What every service gets. One that uses another service's resources declares them as further dependencies. */
export interface ServiceContext {
  readonly endpoint: string;
  readonly access: Access;
  readonly metrics: Metrics;
  readonly faults: Faults;
  readonly skippedReaders: SkippedReaders;
  readonly emit: (event: RuntimeEvent) => void;
}

export interface Call extends ApiCall {
  readonly caller: Caller;
  readonly request: IncomingMessage;
  readonly traceHeader: string | undefined;
  /** Aborted when the client hangs up. */
  readonly signal: AbortSignal;
}

export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Buffer;
}

export interface Protocol {
  /** Default: 16 MiB. */
  readonly maxRequestBytes?: number;
  parse(request: IncomingMessage, body: Buffer): { action: string; input: unknown };
  success(action: string, output: unknown): Reply;
  failure(error: AwsError): Reply;
}

/** Each action declares its own input. */
export type Actions = Readonly<Record<string, (input: never, call: Call) => unknown>>;

export interface ResourceContext {
  readonly stackName: string;
  readonly logicalId: string;
  /** A fresh physical name, made as CloudFormation makes one. */
  generateName(maxLength: number): string;
  /** Paths of the stack's file assets, by S3 key. */
  readonly assets: ReadonlyMap<string, string>;
}

export interface Resource<Properties> {
  readonly ref: string;
  /** Set on the stand-in for a resource that cannot run here. */
  readonly skipped?: SkippedResource;
  readonly attributes?: Readonly<Record<string, unknown>>;
  update?(properties: Properties, context: ResourceContext): unknown;
  remove?(): unknown;
}

export interface Provider<Properties = unknown> {
  /** The properties whose change makes CloudFormation create a new resource and remove the old one. */
  readonly replacedOn?: readonly string[];
  create(properties: Properties, context: ResourceContext): Resource<Properties> | Promise<Resource<Properties>>;
  /** For a resource that is skipped: watches for messages that would reach it. Returns how to stop watching. */
  watchSkipped?(properties: Properties, description: string): (() => unknown) | undefined;
}

export interface Service {
  /** `name` is the service in a request's signature. */
  readonly api?: { readonly name: string; readonly protocol: Protocol; readonly actions: Actions };
  readonly resources?: Readonly<Record<string, Provider>>;
  /** Takes over an HTTP upgrade, or returns false if it is not this service's. */
  upgrade?(request: IncomingMessage, socket: Duplex, head: Buffer): boolean;
  /** Whether it has work that `Runtime.idle` must wait for. */
  busy?(): boolean;
  close?(): unknown;
}

/** A resource type that cannot run here, but that messages can reach. */
export function neverRuns<Properties>(
  type: string,
  watchSkipped: Provider<Properties>['watchSkipped'],
): Record<string, Provider<Properties>> {
  const create = (): never => {
    throw unsupported(`the resource type ${type}`);
  };
  return { [type]: { create, watchSkipped } };
}

/** Attaches something to other resources, and returns how to undo that. */
type Attach<Properties> = (properties: Properties) => () => unknown;

/** Attaches at once. An update detaches, and attaches again. */
export function attached<Properties>(properties: Properties, attach: Attach<Properties>) {
  let detach = attach(properties);
  const update = (next: Properties) => {
    detach();
    detach = attach(next);
  };
  return { update, remove: () => detach() };
}

/** A resource type that does nothing but attach. */
export function attachment<Properties>(attach: Attach<Properties>): Provider<Properties> {
  return { create: (properties, context) => ({ ref: context.generateName(128), ...attached(properties, attach) }) };
}
