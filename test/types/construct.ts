import type { Stack } from 'aws-cdk-lib';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import { defineRoutes, parseRoutes, type Route, type RouteTable } from '../../lib';
import { ContentRouter, type ContentRouterProps, type IContentRouter } from '../../lib/cdk';

declare const stack: Stack, role: IGrantable, text: string, shard: number, flag: boolean;

const headers = { type: 'string' } as const;
const routes = defineRoutes({
  headers,
  routes: [
    { name: 'copy', when: {}, to: 'audit', tap: true },
    { name: 'steps', slip: ['price', 'ship'] },
    { name: 'tested', when: {}, test: ({ type }) => type === 'a', to: 'review' },
    { name: 'several', when: { type: 'b' }, to: ['shard-1', 'shard-2'] },
    { name: 'rest', when: {}, drop: true },
  ],
});

const router = new ContentRouter(stack, 'Orders', { routes, destinations: { review: {}, ship: { maxAge: false } } });
for (const name of ['audit', 'price', 'ship', 'review', 'shard-1', 'shard-2'] as const) router.queue(name);
router.grantConsume('review', role);
// @ts-expect-error a misspelt destination
router.queue('reveiw');
// @ts-expect-error the name of a route
router.queue('copy');
// @ts-expect-error a misspelt destination beside a good one
router.queue(flag ? 'review' : 'adit');
// @ts-expect-error a misspelt destination
router.grantConsume('reveiw', role);
router.deadLetterQueue('review');
// @ts-expect-error a misspelt destination
router.deadLetterQueue('reveiw');
// @ts-expect-error a misspelt key
new ContentRouter(stack, 'Orders', { routes, destinations: { reveiw: {} } });
// @ts-expect-error a misspelt key beside a good one
new ContentRouter(stack, 'Orders', { routes, destinations: { audit: {}, reveiw: {} } });

const inline = new ContentRouter(stack, 'Inline', {
  routes: defineRoutes({ headers, routes: [{ name: 'a', when: {}, to: 'only' }] }),
});
inline.queue('only');
// @ts-expect-error a table with no slip route has no other destination
inline.queue('other');
const stopsOnly = defineRoutes({ headers, routes: [{ name: 'a', slip: ['pay'] }] });
// @ts-expect-error a misspelt stop
new ContentRouter(stack, 'Stops', { routes: stopsOnly }).queue('pya');
const either = new ContentRouter(stack, 'Either', { routes: flag ? routes : stopsOnly });
either.queue(flag ? 'review' : 'pay');

// Names that are not written out are left to synth.
for (const name of ['audit', 'review']) router.grantConsume(name, role);
[text].map((name) => router.queue(name));
router.queue(`shard-${shard}`);
new ContentRouter(stack, 'Computed', { routes, destinations: Object.fromEntries([[text, { group: text }]]) });

// Tables whose names the compiler cannot know.
const plain: RouteTable = routes;
const route: Route<typeof headers> = { name: 'a', when: {}, to: 'a' };
const mapped = defineRoutes({ headers, routes: [text].map((to) => ({ name: to, when: {}, to })) });
const mixed = defineRoutes({ headers, routes: [{ name: 'b', when: {}, to: 'b' }, route] });
const computed = defineRoutes({
  headers,
  routes: [
    { name: 'a', when: {}, to: 'a' },
    { name: 'b', slip: [text] },
  ],
});
new ContentRouter(stack, 'Json', { routes: parseRoutes(text), destinations: { some: {} } }).queue('other');
new ContentRouter(stack, 'Plain', { routes: plain, destinations: { some: {} } }).queue('other');
new ContentRouter(stack, 'Mapped', { routes: mapped, destinations: { some: {} } }).queue('other');
new ContentRouter(stack, 'Mixed', { routes: mixed, destinations: { some: {} } }).queue('other');
new ContentRouter(stack, 'Computed', { routes: computed, destinations: { some: {} } }).queue('other');
const sharded = defineRoutes({
  headers,
  routes: [
    { name: 'a', when: {}, to: 'a' },
    { name: 'b', when: {}, to: `shard-${shard}` },
  ],
});
new ContentRouter(stack, 'Sharded', { routes: sharded, destinations: { a: {}, 'shard-7': {} } }).queue('shard-7');

// With no type argument, each takes any router and any name.
export const field: ContentRouter = router;
field.queue('other');
export const shared: IContentRouter = router;
declare const given: { routes?: RouteTable };
new ContentRouter(stack, 'Given', { routes: given.routes ?? routes }).queue('other');
const props: ContentRouterProps = { routes, destinations: { other: {} } };
new ContentRouter(stack, 'Props', props).queue('other');
declare const narrow: ContentRouterProps<'audit' | 'review'>;
export const widened: ContentRouterProps = narrow;
export class Subclass extends ContentRouter {
  override queue(name: string) {
    return super.queue(name);
  }
}
