import { defineRoutes } from 'sns-router';

export default defineRoutes({
  headers: {
    type: { type: 'string', values: ['order.placed', 'order.line'] },
    warehouse: { type: 'string', from: 'body.warehouse' },
  },
  routes: [
    {
      name: 'lines',
      when: { type: 'order.placed' },
      split: 'body.lines',
      set: { type: 'order.line', order: { from: 'body.id' } },
    },
    { name: 'north', when: { type: 'order.line', warehouse: 'north' }, to: 'north' },
    { name: 'south', when: { type: 'order.line', warehouse: 'south' }, to: 'south' },
  ],
});
