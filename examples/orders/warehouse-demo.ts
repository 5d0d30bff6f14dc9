import { App, Stack } from 'aws-cdk-lib';
import { ContentRouter } from 'sns-router/cdk';
import { startLocal } from 'sns-router/testing';
import routes from './warehouse-routes';

const ORDER = {
  id: 'order-7',
  lines: [
    { item: 'kettle', warehouse: 'north' },
    { item: 'teapot', warehouse: 'south' },
    { item: 'mug', warehouse: 'north' },
  ],
};

/** Publishes one order. It throws unless each warehouse gets its own lines. */
export async function splitOrder(): Promise<string[]> {
  const aws = await startLocal();
  try {
    const stack = new Stack(new App(), 'Warehouses');
    const router = new ContentRouter(stack, 'Router', { routes });
    await aws.deploy(stack);
    await aws.publish(router.topic, { id: ORDER.id, headers: { type: 'order.placed' }, body: ORDER });
    await aws.idle();

    const report = [`An order with ${ORDER.lines.length} lines is split for two warehouses:`];
    for (const warehouse of ['north', 'south']) {
      const parts = await aws.messages(router.queue(warehouse));
      const found = parts.map(({ id, body }) => `${id} (${JSON.parse(body).item})`).sort();
      const wanted = ORDER.lines.flatMap((line, at) =>
        line.warehouse === warehouse ? `${ORDER.id}#${at} (${line.item})` : [],
      );
      report.push(`  ${warehouse}: ${found.join(', ')}`);
      if (found.join() !== wanted.join()) throw new Error(report.join('\n'));
    }
    return report;
  } finally {
    await aws.close();
  }
}
