// A publisher with `schemas`, as the compiler sees it: the type of a message gives the type of its body.

import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { HeaderDeclarations, KnownType, TypeHeaderName } from '../../routes/types';
import type { AnyMessage } from '../consume/types';
import type { AbortOptions } from '../deadline';
import type { Schemas } from '../schemas';
import type { CloudEvent, ForwardOptions, Publication, Published, Publisher, PublishOptions } from './types';

/** A schema's input, as the body is sent as it was given. */
export type BodyOfType<S extends Schemas, Type> = Type extends keyof S ? StandardSchemaV1.InferInput<S[Type]> : unknown;

type ValueAt<Path extends string, Value> = Path extends `${infer Key}.${infer Rest}`
  ? { readonly [K in Key]: ValueAt<Rest, Value> }
  : { readonly [K in Path]: Value };

/** `Type` is `never` where the message does not show it, as when `headersOf` gives it. Any known type's body will then do. */
type BodyFor<S extends Schemas, Type, Known> = NoInfer<BodyOfType<S, [Type] extends [never] ? Known : Type>>;

/** Where the compiler finds the message's type. It asks nothing of a body, whose path may lead through arrays. */
type TypeSite<H extends HeaderDeclarations, Name extends string, Type> =
  H extends Readonly<Record<Name, { readonly from: `body.${infer Path}` }>>
    ? { readonly body: ValueAt<Path, Type> | NonNullable<unknown> }
    : { readonly headers?: { readonly [K in Name]?: Type | readonly Type[] } };

export type TypedPublication<
  H extends HeaderDeclarations,
  Body,
  Stop extends string,
  S extends Schemas,
  TypeHeader extends string,
  Type,
> = Publication<H, Body & BodyFor<S, Type, KnownType<H, TypeHeader>>, Stop> &
  TypeSite<H, TypeHeaderName<TypeHeader>, Type>;

/** An event's `type` picks the schema only where it is the type header. */
export type TypedEvent<Body, S extends Schemas, TypeHeader extends string, Type extends string> = CloudEvent<
  Body & NoInfer<'type' extends TypeHeader ? BodyOfType<S, Type> : unknown>
> & { readonly type: Type };

export interface TypedPublisher<
  H extends HeaderDeclarations,
  Body,
  Stop extends string,
  S extends Schemas,
  TypeHeader extends string = string,
> extends Pick<Publisher, 'flush'> {
  /** Once the signal aborts, no more attempts are made, and the message is `unconfirmed`. */
  publish<const Type extends string | number = never>(
    message: TypedPublication<H, Body, Stop, S, TypeHeader, Type>,
    options: AbortOptions | undefined,
  ): Promise<Published>;
  /** Resolves once SNS has the message. Rejects with a `PublishError`. */
  publish<const Type extends string | number = never>(
    message: TypedPublication<H, Body, Stop, S, TypeHeader, Type>,
  ): Promise<Published>;
  /** Sends a message that a handler was given to the next stop of its slip. At the last stop it does nothing. */
  forward<Type extends string = string>(
    message: AnyMessage & { readonly type?: Type },
    options?: ForwardOptions<Body & NoInfer<BodyOfType<S, Type>>>,
  ): Promise<Published | undefined>;
  /** Sends a CloudEvents 1.0 event in structured form. `headersOf` and `schemas` see its `data`. */
  publishEvent<Type extends string>(
    event: TypedEvent<Body, S, TypeHeader, Type>,
    options?: PublishOptions & AbortOptions,
  ): Promise<Published>;
}
