// The route table as users write it.

import type { MessageAttributes } from './attributes';

/** A path in a JSON body, such as `body.detail.state`. Arrays are passed through. */
type BodyPath = `body.${string}`;

/** With no `from`, a header is the message attribute of its name. */
export type HeaderDeclaration =
  | 'string'
  | 'number'
  | 'string[]'
  | { readonly type: 'string'; readonly values?: readonly string[]; readonly from?: BodyPath | 'subject' }
  | { readonly type: 'number'; readonly values?: readonly number[]; readonly from?: BodyPath }
  | { readonly type: 'string[]'; readonly values?: readonly string[]; readonly from?: BodyPath }
  | { readonly type: 'boolean'; readonly from: BodyPath };

export type HeaderDeclarations = Readonly<Record<string, HeaderDeclaration>>;

type TypeName<D> = D extends { readonly type: infer T } ? T : D;
type ElementType<T> = T extends 'number' ? number : T extends 'boolean' ? boolean : string;
type ValueType<D> = TypeName<D> extends infer T ? (T extends 'string[]' ? readonly string[] : ElementType<T>) : never;
type KnownElement<D> = D extends { readonly values: readonly (infer V)[] } ? V : ElementType<TypeName<D>>;

/** The known values of a header, or any value of its type where it lists none. */
export type KnownValue<D> = D extends 'string[]' | { readonly type: 'string[]' }
  ? KnownElement<D> | readonly KnownElement<D>[]
  : KnownElement<D>;

/** The declared headers of a message. Values that are not listed can still arrive. */
export type HeaderValues<H extends HeaderDeclarations> = { readonly [K in keyof H]?: ValueType<H[K]> };

/** Where the compiler was not told the type header's name, it is the default. */
export type TypeHeaderName<TypeHeader extends string> = 'type' extends TypeHeader ? 'type' : TypeHeader;

/** The types of message that the type header lists, or any string where it lists none. */
export type KnownType<H extends HeaderDeclarations, TypeHeader extends string> =
  H extends Readonly<Record<TypeHeaderName<TypeHeader>, { readonly values: readonly (infer Type extends string)[] }>>
    ? Type
    : string;

export type StringCondition<Known = string> =
  | Known
  | (string & {})
  | readonly StringCondition<Known>[]
  | {
      readonly prefix?: string;
      readonly suffix?: string;
      readonly equalsIgnoreCase?: string;
      /** `*` stands for any run of characters. */
      readonly wildcard?: string;
      readonly cidr?: string;
      /** RE2 syntax, unanchored. */
      readonly regex?: string;
      readonly exists?: boolean;
      /** Holds where the header is present and the condition does not hold. */
      readonly not?: StringCondition<Known>;
    };

export type NumberCondition =
  | number
  | readonly NumberCondition[]
  | {
      readonly gt?: number;
      readonly gte?: number;
      readonly lt?: number;
      readonly lte?: number;
      readonly exists?: boolean;
      /** Holds where the header is present and the condition does not hold. */
      readonly not?: NumberCondition;
    };

export type BooleanCondition =
  boolean | readonly BooleanCondition[] | { readonly exists?: boolean; readonly not?: BooleanCondition };

/** On a list, a condition holds if some element meets it, and `not` if none does. */
type ConditionOn<D> = D extends 'number' | { readonly type: 'number' }
  ? NumberCondition
  : D extends { readonly type: 'boolean' }
    ? BooleanCondition
    : StringCondition<KnownElement<D>>;

type AllOf<H extends HeaderDeclarations> = { readonly [K in keyof H]?: ConditionOn<H[K]> };

/** An object: all its headers must hold. An array of them: any may hold. */
export type When<H extends HeaderDeclarations = HeaderDeclarations> = AllOf<H> | readonly AllOf<H>[];

type FromParent = { readonly from: BodyPath };
type PartValue = string | number | readonly string[];

type PartAttributes<H extends HeaderDeclarations> = Readonly<Record<string, PartValue | FromParent>> & {
  readonly [K in keyof H]?: KnownValue<H[K]> | ValueType<H[K]> | FromParent;
};

export type Route<
  H extends HeaderDeclarations = HeaderDeclarations,
  Stop extends string = string,
  Destination extends string = string,
> = (ConditionalRoute<H, Destination> & { readonly slip?: never }) | SlipRoute<H, Stop, Destination>;

/** Sends a message to the stop that it names, and parks one that names any other. */
interface SlipRoute<H extends HeaderDeclarations, Stop extends string, Destination extends string> {
  readonly name: string;
  /** The destinations that a message may name. */
  readonly slip: readonly Stop[] & readonly Destination[];
  /** @default - every message that has a next stop */
  readonly when?: When<H>;
  readonly description?: string;
  readonly to?: never;
  readonly drop?: never;
  readonly park?: never;
  readonly external?: never;
  readonly continue?: never;
  readonly tap?: never;
  readonly split?: never;
  readonly set?: never;
  readonly test?: never;
}

type ConditionalRoute<H extends HeaderDeclarations, Destination extends string> = {
  readonly name: string;
  readonly when: When<H>;
  /** For people, such as who owns the route. It has no effect on routing. */
  readonly description?: string;
  /** Run by the router Lambda where `when` holds. It must be pure and synchronous. */
  test?(headers: HeaderValues<H>): boolean;
} & (
  | {
      readonly to: Destination | readonly Destination[];
      /** Deliver, and go on to the next routes. It counts as a match: for a mere copy, use `tap`. */
      readonly continue?: boolean;
      readonly tap?: false;
      readonly drop?: never;
      readonly park?: never;
      readonly external?: never;
      readonly split?: never;
      readonly set?: never;
    }
  | {
      readonly to: Destination | readonly Destination[];
      /** Deliver a copy, and go on. It does not count as a match, so a message that only taps take is unmatched. */
      readonly tap: boolean;
      readonly continue?: never;
      readonly drop?: never;
      readonly park?: never;
      readonly external?: never;
      readonly split?: never;
      readonly set?: never;
    }
  | {
      readonly external: true;
      readonly split?: never;
      readonly set?: never;
      /** `true` lets later routes have its messages too. `false` says that they are meant not to. */
      readonly continue?: boolean;
      readonly to?: never;
      readonly tap?: never;
      readonly drop?: never;
      readonly park?: never;
    }
  | {
      /** The path of a list. Each element is published to the router's topic as a message of its own. */
      readonly split: BodyPath | 'body';
      /** Attributes for the parts, over those of the parent. `from` reads the parent's body. */
      readonly set?: PartAttributes<H>;
      readonly to?: never;
      readonly continue?: never;
      readonly tap?: never;
      readonly drop?: never;
      readonly park?: never;
      readonly external?: never;
    }
  | {
      /** Keep it in the unmatched queue, as `parked-by-route`. It is for messages that are known to be invalid. */
      readonly park: true;
      readonly to?: never;
      readonly continue?: never;
      readonly tap?: never;
      readonly drop?: never;
      readonly external?: never;
      readonly split?: never;
      readonly set?: never;
    }
  | {
      readonly drop: true;
      readonly park?: never;
      readonly to?: never;
      readonly continue?: never;
      readonly tap?: never;
      readonly external?: never;
      readonly split?: never;
      readonly set?: never;
    }
);

export interface Example<H extends HeaderDeclarations = HeaderDeclarations> {
  readonly headers?: HeaderValues<H> & { readonly 'sns-router.next'?: string };
  /** Text, or a value that stands for its JSON. Headers with `from` are read from it and from the subject. */
  readonly body?: unknown;
  readonly subject?: string;
  /** Every destination that the message must reach; `[]` for none. */
  readonly to: string | readonly string[];
}

export interface RouteDefinition<
  H extends HeaderDeclarations = HeaderDeclarations,
  Stop extends string = string,
  Destination extends string = string,
  TypeHeader extends string = string,
> {
  readonly headers: H;
  /**
   * The string header that labels the `Unroutable` metric.
   * @default 'type'
   */
  readonly typeHeader?: TypeHeader & NoInfer<keyof H>;
  // With `[]`, the compiler reads a literal as a tuple. For an array it would compare every route with every other.
  readonly routes: readonly Route<NoInfer<H>, Stop, Destination>[] | readonly [];
  readonly examples?: readonly Example<NoInfer<H>>[];
}

export type Match = {
  /** The routes that matched, in table order, taps included. */
  readonly routes: readonly string[];
  /** Where the outcome is not `routed`, these are the destinations of taps, and of routes before a split. */
  readonly to: readonly string[];
} & (
  | { readonly outcome: 'routed' | 'dropped' | 'external' | 'split'; readonly reason?: undefined }
  /** The reason is a fixed code, a colon and a sentence. */
  | { readonly outcome: 'unmatched'; readonly reason: string }
);

export type Headers = Readonly<Record<string, unknown>>;

/** A message as a producer has it. `attributes` has the shape that the SDK takes. */
export interface PlainMessage {
  readonly attributes?: MessageAttributes | undefined;
  readonly body?: string | undefined;
  readonly subject?: string | undefined;
}

/** A message's declared headers, or else why the router would park it: a fixed code, a colon and a sentence. */
export type HeaderReading<H extends HeaderDeclarations = HeaderDeclarations> =
  | { readonly headers: HeaderValues<H>; readonly reason?: undefined }
  | { readonly headers?: undefined; readonly reason: string };

export interface RouteTable<
  H extends HeaderDeclarations = HeaderDeclarations,
  Stop extends string = string,
  Destination extends string = string,
  TypeHeader extends string = string,
> {
  readonly headers: H;
  /** A frozen copy of the table as it was given. */
  readonly definition: RouteDefinition<HeaderDeclarations, Stop, Destination, TypeHeader>;
  /** Headers that the table does not declare are ignored; `undefined` and `null` are absent. */
  match(headers: Headers): Match;
  /** Reads the headers from a message, as the router Lambda does, and gives what `match` gives. */
  matchMessage(message: PlainMessage): Match;
  /** The declared headers of a message, as the router Lambda reads them. A list header is always a list. */
  readHeaders(message: PlainMessage): HeaderReading<H>;
}
