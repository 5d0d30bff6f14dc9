// Hand-written subscriptions as plain data: what a reader gives, and what the audit judges.

export const PROTOCOLS = ['sqs', 'lambda', 'firehose', 'http', 'https', 'email', 'email-json', 'sms', 'application'];

export interface DeclaredSubscription {
  readonly name: string;
  /** One text for all the ways to name one topic. */
  readonly topic: string;
  /** Other topics that may turn out to be the same one. */
  readonly possibleTopics?: readonly string[];
  readonly protocol?: string;
  /** One text for all the ways to name one endpoint. `${...}` stands for a part that is known only at deploy time. */
  readonly endpoint?: string;
  /** For a queue: its name or, where that is not plain text, its logical id. */
  readonly queueName?: string;
  /** An object, or JSON text. Absent where there is none, and where `skipReason` says that it is not known. */
  readonly policy?: unknown;
  /** As written, valid or not. Absent means MessageAttributes. */
  readonly scope?: unknown;
  /** Absent where it is not known. */
  readonly rawDelivery?: boolean;
  /** The resource that declares it. */
  readonly source?: { readonly stack: string; readonly logicalId: string; readonly type: string };
  /** For one that was read from SNS. */
  readonly live?: { readonly arn: string; readonly owner: string };
  /** Why the reader cannot tell which messages it gets. */
  readonly skipReason?: string;
}

export interface Skipped {
  readonly name: string;
  readonly why: string;
}

/** A resource that may hold further subscriptions. */
export interface Unread extends Skipped {
  /** Absent where they may be to any topic. */
  readonly topics?: readonly string[];
}

/** A part of a template that is misspelt, incomplete or refers to nothing. */
export interface Mistaken {
  readonly name: string;
  readonly problems: readonly string[];
}

export interface Subscriptions {
  readonly subscriptions: readonly DeclaredSubscription[];
  readonly unread: readonly Unread[];
  /** A mistake that may change who gets a message is also a `skipReason`, or among `unread`. */
  readonly mistakes?: readonly Mistaken[];
}
