import { TooManySteps, Trial } from './large/trial';
import type { Reading } from './read-message';
import type { Clause, Field, FieldValue } from './table';

/** Whether a malformed message could meet one of the clauses, going by the headers that are in order. */
export function mayMatchTest(headers: readonly Field[], clauses: readonly Clause[]): (reading: Reading) => boolean {
  const fields = new Map(headers.map((field) => [field.name, field]));
  return ({ values }) => {
    const trial = new Trial();
    const mayHold = (clause: Clause): boolean => {
      for (const [name, condition] of clause) {
        const [{ list, type }, value] = [fields.get(name) as Field, values[name]];
        const inOrder = !list && typeof value === type && !Number.isNaN(value);
        if (inOrder && !trial.holds(condition, value as FieldValue)) return false;
      }
      return true;
    };
    try {
      return clauses.some(mayHold);
    } catch (error) {
      if (error instanceof TooManySteps) return true;
      throw error;
    }
  };
}
