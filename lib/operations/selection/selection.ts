// Which messages a repair takes. It remembers what it is shown, to say what there is when something is not found.

import type { SnsMessage } from '../../aws/message';
import { nearest, suggestion } from '../../util/suggestion';
import { inLine, quote } from '../../util/text';
import { idOf } from '../queues/stored';
import { NO_REASON, readReason } from '../reasons';

/** A message must fit each that is given. */
export interface Choice {
  readonly type?: readonly string[] | undefined;
  /** The codes of reasons for parking. */
  readonly reason?: readonly string[] | undefined;
  /** `sns-router.id`, or SNS's message id. */
  readonly id?: readonly string[] | undefined;
}

/** Bounds memory where every message has a value of its own. */
const MAX_SEEN = 10_000;
const MAX_SEEN_LENGTH = 1024;

/** How `--type` names a message that has no type. */
const NO_TYPE = '(none)';

class Wanted {
  private readonly wanted: ReadonlySet<string>;
  private readonly found = new Set<string>();
  private readonly seen = new Set<string>();

  constructor(
    private readonly noun: string,
    values: readonly string[] = [],
  ) {
    this.wanted = new Set(values);
  }

  accepts(value: string, alias = value): boolean {
    if (this.wanted.size === 0) return true;
    if (this.seen.size < MAX_SEEN) this.seen.add(value.slice(0, MAX_SEEN_LENGTH));
    const matching = [value, alias].filter((each) => this.wanted.has(each));
    for (const each of matching) this.found.add(each);
    return matching.length > 0;
  }

  missing(): string[] {
    return [...this.wanted].filter((value) => !this.found.has(value));
  }

  sentences(among: string): string[] {
    const seen = [...this.seen].sort();
    const list =
      seen.length === MAX_SEEN ? `${seen.slice(0, 10).map(quote).join(', ')} and many more` : inLine(seen.map(quote));
    return this.missing().map((value) => {
      const near = nearest(value, seen);
      const hint = near === undefined ? '' : ` Did you mean ${quote(near)}?`;
      return `No message ${among} has the ${this.noun} ${quote(value)}.${hint} ${list ? `They have ${list}.` : 'There are none.'}`;
    });
  }
}

export class Selection {
  private readonly types: TypeFilter;
  private readonly reasons: Wanted;
  private readonly ids: Wanted;

  constructor(private readonly choice: Choice) {
    this.types = new TypeFilter(choice.type);
    this.reasons = new Wanted('reason', choice.reason);
    this.ids = new Wanted('id', choice.id);
  }

  /** Whether it leaves some messages out. */
  get narrows(): boolean {
    const { type, reason, id } = this.choice;
    return Boolean(type?.length || reason?.length || id?.length);
  }

  get byId(): boolean {
    return Boolean(this.choice.id?.length);
  }

  accepts(message: SnsMessage, type: string | undefined, reason = NO_REASON): boolean {
    return (
      this.types.accepts(type) &&
      this.reasons.accepts(readReason(reason).code) &&
      this.ids.accepts(idOf(message), message.envelope.MessageId)
    );
  }

  /** The ids that no chosen message had. */
  notFound(): string[] {
    return this.ids.missing();
  }

  /** One for each value that was not found. `among` says where it was looked for. */
  warnings(among = 'that was read'): string[] {
    const { type, reason } = this.choice;
    const narrowed = `${among} and fits the other flags`;
    return [
      ...this.types.warnings(),
      ...this.reasons.sentences(type ? narrowed : among).map((sentence) => `warning: ${sentence}`),
      ...this.ids.sentences(type || reason ? narrowed : among),
    ];
  }
}

/** What `--type` selects. It remembers the types that it is shown, to say what a misspelt one may have meant. */
export class TypeFilter {
  private readonly seen = new Set<string>();

  /** Without `wanted`, it accepts every message. */
  constructor(readonly wanted?: readonly string[]) {}

  accepts(type: string | null | undefined): boolean {
    if (!this.wanted) return true;
    const accepted = this.wanted.includes(type ?? NO_TYPE);
    if (accepted || this.seen.size < MAX_SEEN) this.seen.add(type ?? NO_TYPE);
    return accepted;
  }

  /** One for each wanted type that no message had. There are none if there was no message at all. */
  warnings(): string[] {
    const seen = [...this.seen].sort();
    if (seen.length === 0) return [];
    return [...new Set(this.wanted)]
      .filter((type) => !this.seen.has(type))
      .map((type) => `warning: No message that was read has the type ${quote(type)}. ${suggestion(type, seen)}`);
  }
}
