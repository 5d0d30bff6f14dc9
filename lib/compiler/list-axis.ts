// A list's first level says whether it is there. Each further level asks whether some element meets one condition.
// The levels are taken as independent, though "has ab" implies "has something that starts with a". So a set may hold
// lists that cannot exist, which can cost coverage and never correctness.

import { conditionTest, type ListCondition, listCondition } from '../routes/condition';
import type { Condition, Field, FieldValue, Value } from '../routes/table';
import { Axis, type PolicyEntry } from './axis';
import { ALL, type Diagrams, follow, type MessageSet } from './diagram';
import { isPolicyLiteral, policyEntry, simplify } from './string-patterns';

interface Question {
  readonly level: number;
  /** What some element must meet. A literal is an `in` with one value. */
  readonly element: Condition;
  readonly entry: unknown;
}

/** The diagrams recurse once for each level. A route that asks a further question is left to the router Lambda. */
const MAX_QUESTIONS = 400;

export class ListAxis extends Axis {
  readonly end: number;
  readonly questions = new Map<string, Question>();

  constructor(diagrams: Diagrams, header: Field, conditions: readonly Condition[], absentShare: number) {
    super(diagrams, header, [1], absentShare);
    const known: Condition = { op: 'in', values: header.known };
    for (const element of [...conditions, known].map(listCondition).flatMap(elementsOf)) {
      const key = JSON.stringify(element);
      if (this.questions.has(key) || this.questions.size === MAX_QUESTIONS) continue;
      this.questions.set(key, { level: diagrams.addLevel([3, 1]), element, entry: entryOf(element) });
    }
    this.end = this.level + 1 + this.questions.size;
  }

  override matching(condition: Condition): MessageSet {
    return this.listMatching(listCondition(condition));
  }

  /** The lists that have one of these values. */
  override only(values: readonly Value[]): MessageSet {
    const asked = values.flatMap((value) => this.questions.get(JSON.stringify({ op: 'in', values: [value] })) ?? []);
    return this.diagrams.union(asked.map((question) => this.having(question)));
  }

  override restrict(set: MessageSet, value: FieldValue | undefined): MessageSet {
    const list = [value ?? []].flat();
    let rest = follow(set, this.level, list.length > 0 ? 1 : 0);
    for (const { level, element } of this.questions.values()) {
      if (rest.level === level) rest = follow(rest, level, Number(list.some(conditionTest(element))));
    }
    return rest;
  }

  entriesWithin(set: MessageSet): PolicyEntry[] {
    return [...this.questions.values()]
      .flatMap((question) =>
        question.entry === undefined ? [] : { entry: question.entry, messages: this.having(question) },
      )
      .filter(({ messages }) => this.diagrams.covers(set, messages));
  }

  entriesOverlapping(): PolicyEntry[] {
    return [];
  }

  /** On a list, `anything-but` asks whether some element is another, which is not the negation. */
  negations(): PolicyEntry[] {
    return [];
  }

  protected cellOf(): number {
    return 1;
  }

  protected comparison(element: Condition): MessageSet {
    return this.having(this.questions.get(JSON.stringify(element)) ?? this.diagrams.budget.abort());
  }

  private listMatching(condition: ListCondition): MessageSet {
    const { diagrams } = this;
    switch (condition.op) {
      case 'some':
        return diagrams.union(elementsOf(condition).map((element) => this.comparison(element)));
      case 'exists':
        return condition.present ? this.present : this.absent;
      case 'not':
        return diagrams.minus(this.present, this.listMatching(condition.of));
      case 'all':
        return diagrams.intersection(condition.of.map((part) => this.listMatching(part)));
      case 'any':
        return diagrams.union(condition.of.map((part) => this.listMatching(part)));
    }
  }

  private having({ level }: Question): MessageSet {
    return this.diagrams.fromRuns(this.level, [[1, 2, this.diagrams.fromRuns(level, [[1, 2, ALL]])]]);
  }
}

function elementsOf(condition: ListCondition): Condition[] {
  if (condition.op !== 'some') return 'of' in condition ? [condition.of].flat().flatMap(elementsOf) : [];
  const { element } = condition;
  const literal = (value: Value): Condition => ({ op: 'in', values: [value] });
  if (element.op === 'in') return element.values.map(literal);
  const simplest = 'text' in element ? simplify(element) : element;
  return [typeof simplest === 'string' ? literal(simplest) : simplest];
}

function entryOf(element: Condition): unknown {
  if ('text' in element) return policyEntry(element);
  return element.op === 'in' && isPolicyLiteral(String(element.values[0])) ? element.values[0] : undefined;
}
