const EXHAUSTED = new Error('The step budget is used up.');

/** Bounds the compiler's work. It counts steps and not time, so a table compiles the same on every machine. */
export class Budget {
  private spent = 0;
  private limit = Number.POSITIVE_INFINITY;

  spend(steps: number): void {
    this.spent += steps;
    if (this.spent > this.limit) throw EXHAUSTED;
  }

  /** Ends the attempt under way. */
  abort(): never {
    throw EXHAUSTED;
  }

  /** The result of the work, unless it takes more than these steps, or than an enclosing attempt has left. */
  attempt<T>(steps: number, work: () => T): T | undefined {
    if (this.spent > this.limit) return undefined;
    try {
      return this.share(steps, work);
    } catch (error) {
      if (error === EXHAUSTED) return undefined;
      throw error;
    }
  }

  /** Caps the total of the attempts inside. The work must spend nothing outside them. */
  share<T>(steps: number, work: () => T): T {
    const outer = this.limit;
    this.limit = Math.min(outer, this.spent + steps);
    try {
      return work();
    } finally {
      this.limit = outer;
    }
  }
}
