import { awsHeaders, defineRoutes } from 'sns-router';

export default defineRoutes({
  headers: awsHeaders.s3,
  routes: [
    {
      name: 'photos',
      when: { type: { prefix: 'ObjectCreated:' }, key: { prefix: 'photos/' } },
      to: 'inspector',
    },
    {
      name: 'invoices',
      when: { type: { prefix: 'ObjectCreated:' }, key: { prefix: 'invoices/' } },
      to: 'bookkeeping',
    },
  ],
});
