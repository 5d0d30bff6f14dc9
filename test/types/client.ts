import { awsHeaders, defineRoutes } from '../../lib';
import { FilteredSubscription, type FilteredSubscriptionProps } from '../../lib/cdk';
import { consume, createPublisher } from '../../lib/client';

const headers = { type: { type: 'string', values: ['a', 'b'] }, amount: 'number' } as const;
const routes = defineRoutes({ headers, routes: [{ name: 'all', when: {}, to: 'q' }] });

for (const { publish } of [createPublisher({ routes, topicArn: '' }), createPublisher({ headers, topicArn: '' })]) {
  void publish({ headers: { type: 'a', amount: 1 }, attributes: { trace: 'x' }, body: {} });
  // @ts-expect-error a misspelt header
  void publish({ headers: { type: 'a', amonut: 1 }, body: {} });
  // @ts-expect-error an unknown value
  void publish({ headers: { type: 'c' }, body: {} });
  // @ts-expect-error a string for a number
  void publish({ headers: { amount: '1' }, body: {} });
}

const lifting = createPublisher({
  routes,
  topicArn: '',
  headersOf: (order: { total: number }) => ({ type: 'a', amount: order.total }),
});
// @ts-expect-error a body that headersOf cannot take
void lifting.publish({ body: { sum: 1 } });

consume({ queueUrl: '', handler: ({ body }) => body.toUpperCase() });
consume({ queueUrl: '', parse: (text) => ({ n: Number(text) }), handler: ({ body }) => body.n.toFixed() });
// @ts-expect-error the body is a string unless it is parsed
consume({ queueUrl: '', handler: ({ body }) => body.n });

declare const given: Pick<FilteredSubscriptionProps, 'topic' | 'queue'>;
new FilteredSubscription(given.queue, 'Good', { ...given, headers, when: { amount: { gte: 1 } } });
// @ts-expect-error gte on a string header
new FilteredSubscription(given.queue, 'Bad', { ...given, headers, when: { type: { gte: 1 } } });

const uploads = defineRoutes({
  headers: { ...awsHeaders.s3, title: { type: 'string', from: 'subject' }, tags: 'string[]' },
  routes: [
    { name: 'large', when: { size: { gt: 1 } }, to: 'q', test: ({ key, tags }) => tags?.includes(key ?? '') === true },
  ],
});
const uploader = createPublisher({ routes: uploads, topicArn: '' });
void uploader.publish({ headers: { title: 'a', tags: ['b'] }, body: {} });
// @ts-expect-error a header that is read from the body
void uploader.publish({ headers: { key: 'a' }, body: {} });
// @ts-expect-error a list of numbers
void uploader.publish({ headers: { tags: [1] }, body: {} });
// @ts-expect-error prefix on a number from the body
defineRoutes({ headers: awsHeaders.s3, routes: [{ name: 'a', when: { size: { prefix: '1' } }, to: 'q' }] });

const slips = defineRoutes({
  headers,
  routes: [
    { name: 'some', when: { type: 'a' }, slip: ['price', 'ship'] },
    { name: 'others', slip: ['pack'] },
    { name: 'rest', when: {}, to: 'q' },
  ],
});
const stepping = createPublisher({ routes: slips, topicArn: '' });
void stepping.publish({ body: {}, slip: ['ship', 'pack'] });
// @ts-expect-error a destination that is no stop
void stepping.publish({ body: {}, slip: ['q'] });
consume({ queueUrl: '', parse: JSON.parse, handler: (message) => stepping.forward(message, { body: {} }) });
