import { defineRoutes } from 'sns-router';

/** Scans from couriers: many, and each soon replaced by the next. */
export default defineRoutes({
  headers: {
    type: { type: 'string', values: ['parcel.scanned', 'parcel.delivered', 'parcel.lost'] },
    hoursLate: 'number',
  },
  routes: [
    {
      name: 'trouble',
      when: [{ type: 'parcel.lost' }, { type: 'parcel.scanned', hoursLate: { gte: 24 } }],
      to: 'support',
    },
    { name: 'progress', when: { type: ['parcel.scanned', 'parcel.delivered'] }, to: 'timeline' },
  ],
});
