// Two versions of a stack side by side: what the parts of a stack's `diff` work from.

import { code } from '../markdown';
import { isRescoped } from '../scopes';
import { isSameJson, type StackResources, type Subscription } from './resources';

/** A router, as far as a template shows it. */
export interface RouterOutline {
  /** The same in every version of the stack. */
  readonly key: string;
  readonly name: string;
  readonly fifo: boolean;
  readonly safetyNet: boolean;
  /** By destination, whether it takes raw messages. */
  readonly raw: ReadonlyMap<string, boolean>;
  /** Its subscriptions and queues by key, with what to call each in Markdown, where that is known. */
  readonly parts: ReadonlyMap<string, string | undefined>;
}

export interface StackVersion {
  readonly resources: StackResources;
  readonly routers: readonly RouterOutline[];
}

export class StackUpdate {
  /** The subscriptions that CloudFormation would update in place. */
  readonly changed: (readonly [old: Subscription, now: Subscription])[] = [];
  /** A replacement is among both. */
  readonly created: Subscription[] = [];
  readonly removed: Subscription[];

  /** `physicalIds` are by key. */
  constructor(
    readonly before: StackVersion,
    readonly after: StackVersion,
    readonly physicalIds: ReadonlyMap<string, string>,
  ) {
    const left = new Map(before.resources.subscriptions);
    for (const now of after.resources.subscriptions.values()) {
      const old = left.get(now.key);
      if (!old || !hasSameEnds(old, now)) this.created.push(now);
      else if (left.delete(now.key) && !hasSameAttributes(old, now)) this.changed.push([old, now]);
    }
    this.removed = [...left.values()];
  }

  routerOf(key: string): RouterOutline | undefined {
    return [...this.after.routers, ...this.before.routers].find(({ parts }) => parts.has(key));
  }

  /** What to call a resource, in Markdown. */
  nameOf(key: string): string {
    const router = this.routerOf(key);
    const name = router?.parts.get(key);
    return router && name ? this.within(router, name) : code(key);
  }

  /** Adds the router's name where the stack has several. */
  within(router: RouterOutline, name: string): string {
    const several = Math.max(this.before.routers.length, this.after.routers.length) > 1;
    return several ? `${name} in ${code(router.name)}` : name;
  }

  /** The routers that are in both versions. */
  get routers(): (readonly [old: RouterOutline, now: RouterOutline])[] {
    return this.after.routers.flatMap((now) => {
      const old = this.before.routers.find(({ key }) => key === now.key);
      return old ? [[old, now] as const] : [];
    });
  }

  /** Whether SNS comes to filter otherwise for some destination of the router. */
  refilters(old: RouterOutline, now: RouterOutline): boolean {
    const refiltered = this.changed.flatMap(([a, b]) =>
      isRescoped(a.filter, b.filter) || !isSameJson(a.filter.policy, b.filter.policy) ? b : [],
    );
    return [...refiltered, ...this.created, ...this.removed].some(
      ({ key }) => old.parts.has(key) || now.parts.has(key),
    );
  }
}

export function hasSameEnds(a: Subscription, b: Subscription): boolean {
  return a.topic === b.topic && a.protocol === b.protocol && a.endpoint === b.endpoint;
}

export function hasSameAttributes(a: Subscription, b: Subscription): boolean {
  const attributes = ({ filter, raw, deadLetterArn }: Subscription) => [filter, raw, deadLetterArn];
  return isSameJson(attributes(a), attributes(b));
}
