// tsx and plain JavaScript check no types, so a misspelt prop would be ignored in silence.
// Each list below must name exactly the keys of its interface, or this file does not compile.

import { Annotations } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { isObject } from '../../util/json';
import { nearest, suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import type { ContentRouterProps } from '../router/props';

/** `true` for a value that is not looked into. The key `*` stands for names that the user chooses. */
export type KnownProps<T> = string extends keyof T
  ? { readonly '*': KnownProps<T[keyof T]> }
  : { readonly [K in keyof T]-?: true | KnownProps<Extract<T[K], object>> };

interface Shape {
  readonly [key: string]: true | Shape;
}

const MAX_WARNINGS = 50;

export const ROUTER_PROPS = {
  routes: true,
  routesFile: true,
  routerName: true,
  topic: true,
  fifo: true,
  encryptionKey: true,
  safetyNet: true,
  settleTime: true,
  trustLabelledAttributes: true,
  discoverSubscriptions: true,
  bodyFilters: true,
  tracing: { resourcePolicy: true },
  removalPolicy: true,
  alarmTopic: true,
  dashboard: true,
  archive: { retention: true, bucket: true, prefix: true },
  alarms: { unroutableThreshold: true, fallbackBacklog: true, deadLetterExpiry: true },
  functionProps: { memorySize: true, maxConcurrency: true, logRetention: true, roleName: true },
  registeredRoutes: { path: true },
  destinations: {
    '*': {
      renamedFrom: true,
      group: true,
      function: true,
      topic: true,
      subscribers: true,
      queue: true,
      maxReceiveCount: true,
      maxAge: true,
      rawMessageDelivery: true,
      queueProps: {
        queueName: true,
        retentionPeriod: true,
        deliveryDelay: true,
        maxMessageSizeBytes: true,
        receiveMessageWaitTime: true,
        visibilityTimeout: true,
        encryption: true,
        encryptionMasterKey: true,
        dataKeyReuse: true,
        fifo: true,
        contentBasedDeduplication: true,
        deduplicationScope: true,
        fifoThroughputLimit: true,
        removalPolicy: true,
        enforceSSL: true,
        deadLetterQueue: { queue: true, maxReceiveCount: true },
        redriveAllowPolicy: { redrivePermission: true, sourceQueues: true },
      },
    },
  },
} as const satisfies KnownProps<ContentRouterProps>;

export function warnOfUnknownProps(scope: Construct, props: object, known: Shape): void {
  for (const { path, advice } of unknownProps(props, known, '').slice(0, MAX_WARNINGS)) {
    Annotations.of(scope).addWarningV2(
      `sns-router:unknownProp:${path.replace(/[^\w.-]/g, '_')}`,
      `The prop ${quote(path)} is unknown, and is ignored. ${advice}`,
    );
  }
}

function unknownProps(given: unknown, known: true | Shape, prefix: string): { path: string; advice: string }[] {
  if (known === true || !isObject(given)) return [];
  return Object.entries(given).flatMap(([key, value]) => {
    const inner = Object.hasOwn(known, key) ? known[key] : known['*'];
    if (inner) return unknownProps(value, inner, `${prefix}${key}.`);
    return value === undefined ? [] : { path: prefix + key, advice: adviceFor(key, known) };
  });
}

/** A prop that is spelt well may have been given one level too high. */
function adviceFor(key: string, known: Shape): string {
  const names = Object.keys(known);
  const parent = names.find((name) => known[name] !== true && Object.hasOwn(known[name] as Shape, key));
  return parent && !nearest(key, names) ? `Did you mean ${quote(`${parent}.${key}`)}?` : suggestion(key, names);
}
