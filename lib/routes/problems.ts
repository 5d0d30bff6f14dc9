import { suggestion } from '../util/suggestion';
import { printable, quote } from '../util/text';
import { TABLE_LIMITS } from './table';

export interface RouteProblem {
  /** Where in the table, as in `routes[2].when.amount.gte`. */
  readonly path: string;
  readonly route?: string;
  /** What is wrong, and the fix. */
  readonly message: string;
}

const MAX_LISTED = 200;

/** Every problem of one route table. */
export class RouteTableError extends Error {
  override readonly name = 'RouteTableError';

  constructor(
    readonly problems: readonly RouteProblem[],
    options?: ErrorOptions,
  ) {
    const lines = problems
      .slice(0, MAX_LISTED)
      .map(({ path, route, message }) =>
        printable(`  ${route === undefined ? path : `Route ${quote(route)}, ${path}`}: ${message}`),
      );
    if (problems.length > MAX_LISTED) lines.push(`  ...and ${problems.length - MAX_LISTED} more.`);
    const count = problems.length === 1 ? '1 problem' : `${problems.length} problems`;
    super(`The route table has ${count}:\n${lines.join('\n')}`, options);
  }
}

/** A location in the table being read. All locations of one reading share its problems and its size limit. */
export class Location {
  constructor(
    private readonly path = '',
    private readonly route?: string,
    private readonly reading = { problems: [] as RouteProblem[], terms: 0 },
  ) {}

  at(key: string | number, route = this.route): Location {
    const plain = typeof key === 'string' && /^[A-Za-z_]\w{0,80}$/.test(key);
    const step = plain ? `${this.path && '.'}${key}` : `[${quote(key)}]`;
    return new Location(this.path + step, route, this.reading);
  }

  report(message: string): undefined {
    const path = this.path || 'the table';
    this.reading.problems.push({ path, ...(this.route !== undefined && { route: this.route }), message });
    return undefined;
  }

  /** Ends the reading at once: what follows is too large to go through. */
  refuse(message: string): never {
    this.report(message);
    throw new RouteTableError(this.reading.problems);
  }

  countTerms(terms: number): void {
    this.reading.terms += terms;
    if (this.reading.terms > TABLE_LIMITS.terms) {
      this.refuse(`The table has over ${TABLE_LIMITS.terms} conditions and values. Split it across several routers.`);
    }
  }

  reportUnknownKeys(object: object, keys: object): void {
    for (const key of Object.keys(object)) {
      if (!Object.hasOwn(keys, key)) this.at(key).report(`Unknown property. ${suggestion(key, Object.keys(keys))}`);
    }
  }

  throwIfProblems(): void {
    if (this.reading.problems.length > 0) throw new RouteTableError(this.reading.problems);
  }
}
