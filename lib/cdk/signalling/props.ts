import { Duration, type RemovalPolicy } from 'aws-cdk-lib';
import type { IWebSocketRouteAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { MESSAGE_TYPES, PRESENCE_TYPES, RESERVED_TYPES } from '../../formats/signalling-frames';
import type { SignallingSettings } from '../../signalling/settings';
import { quote } from '../../util/text';
import { type KnownProps, warnOfUnknownProps } from '../checks/known-props';
import { checkName, fail, knownSeconds, wholeNumber } from '../checks/refusals';

export interface JwtOptions {
  /** What a token's `iss` must be. */
  readonly issuer: string;
  /** What a token's `aud` must hold. */
  readonly audience: string;

  /**
   * The https URL of the issuer's public keys.
   * @default - the issuer's `/.well-known/jwks.json`
   */
  readonly jwksUrl?: string;

  /**
   * The issuer's public keys, as the JSON of a key set, in place of `jwksUrl`.
   * @default - they are fetched
   */
  readonly jwks?: string;

  /**
   * The claim that lists the rooms which the holder may join. `*` stands for any run of characters.
   * @default 'rooms'
   */
  readonly roomsClaim?: string;
}

export interface SignallingProps {
  /**
   * How tokens are checked. The `sub` is the user.
   * @default - you give `authorizer` instead
   */
  readonly jwt?: JwtOptions;

  /**
   * Your own. Its `principalId` is the user, and its `context.rooms` a JSON array of room patterns.
   * @default - you give `jwt` instead
   */
  readonly authorizer?: IWebSocketRouteAuthorizer;

  /**
   * The app's own frame types, up to 40.
   * @default []
   */
  readonly types?: readonly string[];

  /**
   * Whether a frame to a room also goes to its sender.
   * @default false
   */
  readonly echo?: boolean;

  /**
   * Whether a frame to a user needs a room that both are in.
   * @default true
   */
  readonly requireSharedRoom?: boolean;

  /**
   * How many users a room holds, from 2 to 200.
   * @default 100
   */
  readonly maxRoomSize?: number;

  /**
   * How long a user stays in their rooms after a disconnect, up to 15 minutes.
   * @default Duration.seconds(30)
   */
  readonly gracePeriod?: Duration;

  /**
   * How long the server remembers a frame's id, and skips a frame that is sent again under it. Up to a day.
   * @default Duration.seconds(60)
   */
  readonly deduplicationWindow?: Duration;

  /**
   * What is kept for a user until they acknowledge it.
   * @default - 1,000 frames, each for 5 minutes
   */
  readonly buffer?: {
    /**
     * From 1 to 10,000.
     * @default 1000
     */
    readonly frames?: number;
    /**
     * How long each frame is kept, up to 12 hours.
     * @default Duration.minutes(5)
     */
    readonly time?: Duration;
  };

  /**
   * What a user may send in 10 seconds.
   * @default - 300 frames, of which 30 may be fan-outs
   */
  readonly rateLimit?: {
    /**
     * Frames of any kind, from 20 to 5000.
     * @default 300
     */
    readonly frames?: number;
    /**
     * Those that are not to one user, such as joins and frames to a room, from 1 to 5000.
     * @default 30
     */
    readonly fanOuts?: number;
  };

  /**
   * The `Signalling` dimension of the metrics, and the `Router` dimension of its router's.
   * @default - the construct's path
   */
  readonly signallingName?: string;

  /**
   * A customer-managed key for the topic, the queues and the tables.
   * @default - the topic is not encrypted, and SQS and DynamoDB use their own keys
   */
  readonly encryptionKey?: IKey;

  /**
   * For the queues, the log groups, and the tables of rooms and of frame ids.
   * @default RemovalPolicy.RETAIN
   */
  readonly removalPolicy?: RemovalPolicy;

  /**
   * A standard topic that every alarm notifies.
   * @default - alarms notify nobody, and synth warns
   */
  readonly alarmTopic?: ITopic;
}

const KNOWN_PROPS = {
  jwt: { issuer: true, audience: true, jwksUrl: true, jwks: true, roomsClaim: true },
  buffer: { frames: true, time: true },
  rateLimit: { frames: true, fanOuts: true },
  authorizer: true,
  types: true,
  echo: true,
  requireSharedRoom: true,
  maxRoomSize: true,
  gracePeriod: true,
  deduplicationWindow: true,
  signallingName: true,
  encryptionKey: true,
  removalPolicy: true,
  alarmTopic: true,
} as const satisfies KnownProps<SignallingProps>;

export type SignallingConfig = Omit<
  SignallingSettings,
  'stateTable' | 'seenTable' | 'topicArn' | 'departuresUrl' | 'callbackUrl'
>;

/** The settings are in a function's environment, which holds 4 KB. */
const MAX_TYPES = 40;

export function configOf(scope: Construct, props: SignallingProps): SignallingConfig {
  warnOfUnknownProps(scope, props, KNOWN_PROPS);
  const { types = [], buffer = {}, rateLimit = {} } = props;
  const taken = [...MESSAGE_TYPES, ...PRESENCE_TYPES, ...RESERVED_TYPES];
  for (const type of types) {
    if (taken.includes(type)) fail(scope, `The type ${quote(type)} is the protocol's own. Leave it out, or rename it.`);
    if (!/^[\w.-]{1,48}$/.test(type))
      fail(scope, `${quote(type)} is no type. Use 1 to 48 letters, digits, "_", "-" or ".".`);
  }
  const within = (prop: string, value: number, min: number, max: number): number =>
    wholeNumber(scope, prop, value, min, max);
  const seconds = (prop: string, time: Duration, min: number, max: number): number =>
    within(`${prop} in seconds`, knownSeconds(scope, prop, time, 'Duration.seconds(30)'), min, max);
  const name = props.signallingName ?? scope.node.path;
  checkName(scope, 'signallingName', name);
  within('The number of types', types.length, 0, MAX_TYPES);
  return {
    name,
    types,
    echo: props.echo ?? false,
    requireSharedRoom: props.requireSharedRoom ?? true,
    // The ids of that many members fit the frame that answers a join.
    maxRoomSize: within('maxRoomSize', props.maxRoomSize ?? 100, 2, 200),
    // SQS delays a message for no longer.
    graceSeconds: seconds('gracePeriod', props.gracePeriod ?? Duration.seconds(30), 0, 900),
    deduplicationSeconds: seconds('deduplicationWindow', props.deduplicationWindow ?? Duration.seconds(60), 1, 86_400),
    bufferFrames: within('buffer.frames', buffer.frames ?? 1000, 1, 10_000),
    bufferSeconds: seconds('buffer.time', buffer.time ?? Duration.minutes(5), 1, 12 * 3600),
    frameRate: within('rateLimit.frames', rateLimit.frames ?? 300, 20, 5000),
    fanOutRate: within('rateLimit.fanOuts', rateLimit.fanOuts ?? 30, 1, 5000),
  };
}
