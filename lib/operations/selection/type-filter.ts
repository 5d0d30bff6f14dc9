import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';

/** How `--type` names a message that has no type. */
const NO_TYPE = '(none)';
/** Bounds memory where every message has a type of its own. */
const MAX_TYPES = 10_000;

/** What `--type` selects. It remembers the types that it is shown, to say what a misspelt one may have meant. */
export class TypeFilter {
  private readonly seen = new Set<string>();

  /** Without `wanted`, it accepts every message. */
  constructor(readonly wanted?: readonly string[]) {}

  accepts(type: string | null | undefined): boolean {
    if (!this.wanted) return true;
    const accepted = this.wanted.includes(type ?? NO_TYPE);
    if (accepted || this.seen.size < MAX_TYPES) this.seen.add(type ?? NO_TYPE);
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
