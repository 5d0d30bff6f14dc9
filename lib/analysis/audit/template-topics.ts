// Gives each topic one name, however its subscriptions refer to it.

import { mayBeSame, unifyArns } from './arns';
import { type References, UNKNOWN } from './references';
import { nameOf, type TemplateStack } from './template';

export class TemplateTopics {
  private readonly unified: Map<string, string>;
  /** The stacks that refer to each topic. */
  private readonly users = new Map<string, Set<TemplateStack>>();
  private readonly possibilities = new Map<string, string[]>();

  constructor(
    private readonly references: References,
    used: readonly (readonly [arn: string, stack: TemplateStack])[],
  ) {
    this.unified = unifyArns([...references.declared.keys(), ...used.map(([arn]) => arn)]);
    for (const [arn, stack] of used) {
      this.users.set(this.unify(arn), (this.users.get(this.unify(arn)) ?? new Set()).add(stack));
    }
  }

  name(text: string): string {
    const arn = this.unify(text);
    const resource = this.references.declared.get(arn);
    return resource ? nameOf(...resource) : arn.replace(/^\$\{([^}?]*)\}$/, '$1');
  }

  /** The names of the other topics that this one may turn out to be. */
  possible(text: string): string[] {
    const arn = this.unify(text);
    const same = (other: string): boolean =>
      other !== arn &&
      (arn.includes(UNKNOWN) ||
        other.includes(UNKNOWN) ||
        (this.mayReach(arn, other) && this.mayReach(other, arn) && mayBeSame(arn, other)));
    const names = this.possibilities.get(arn) ?? [...this.users.keys()].filter(same).map((other) => this.name(other));
    this.possibilities.set(arn, names);
    return names;
  }

  /** The names of the topics that occur in these texts. */
  mentionedIn(texts: readonly string[]): string[] {
    const spellings = [...this.unified.keys(), ...this.users.keys()].filter((arn) => this.users.has(this.unify(arn)));
    const mentioned = spellings.filter((arn) => texts.some((text) => text.includes(arn)));
    return [...new Set(mentioned.map((arn) => this.name(arn)))];
  }

  /** Two declared topics are two topics, and a stack cannot be handed a name that it has yet to generate. */
  private mayReach(from: string, to: string): boolean {
    const [owner] = this.references.declared.get(to) ?? [];
    if (!owner) return true;
    if (this.references.declared.has(from)) return false;
    if (!to.includes('${name of ')) return true;
    return from.startsWith('${') && [...(this.users.get(from) ?? [])].some((stack) => stack !== owner);
  }

  private unify(text: string): string {
    return this.unified.get(text) ?? text;
  }
}
