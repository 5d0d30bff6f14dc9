import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { describe, expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, Signalling } from '../../lib/cdk';
import { resourcesIn } from '../support/templates';

const routes = defineRoutes({
  headers: { type: 'string' },
  routes: [
    { name: 'placed', when: { type: 'placed' }, to: 'orders' },
    { name: 'refunded', when: { type: { regex: '^ref' } }, to: 'refunds' },
  ],
});

function synthesize(props = {}, stack = new Stack(new App(), 'Test')) {
  new ContentRouter(stack, 'Router', { routes, routerName: 'shop', ...props });
  return (type) => resourcesIn(stack, type.replace('AWS::', ''));
}

it('points each alarm at a section of the runbook, and each link in the runbook too', () => {
  const runbook = readFileSync(join(__dirname, '../../docs/runbook.md'), 'utf8');
  const sections = [...runbook.matchAll(/^##+ (.+)$/gm)].map(([, title]) => title.toLowerCase().replaceAll(' ', '-'));
  const stack = new Stack(new App(), 'Test');
  new Signalling(stack, 'Signalling', { jwt: { issuer: 'https://issuer.test', audience: 'app' } });
  const named = synthesize(
    { safetyNet: false },
    stack,
  )('AWS::CloudWatch::Alarm').map(
    ([, { Properties }]) => /See docs\/runbook\.md#([a-z-]+) /.exec(JSON.stringify(Properties.AlarmDescription))?.[1],
  );
  expect(new Set(named).size).toBe(16);
  const linked = [...runbook.matchAll(/\]\(#(.+?)\)/g)].map(([, anchor]) => anchor);
  for (const section of [...named, ...linked]) expect(sections).toContain(section);
});

describe('the dashboard', () => {
  /** The metrics of each graph by its title, with each reference replaced by the logical id that it names. */
  function graphsOf(resources) {
    const [[, { Properties }]] = resources('AWS::CloudWatch::Dashboard');
    const parts = Properties.DashboardBody['Fn::Join'][1];
    const { widgets } = JSON.parse(parts.map((part) => part.Ref ?? part['Fn::GetAtt']?.[0] ?? part).join(''));
    return Object.fromEntries(widgets.map(({ properties }) => [properties.title, properties.metrics]));
  }
  const series = (metrics) => metrics.map(([, name, , queue, { label }]) => [label, name, queue.slice(0, -8)]);

  it('shows traffic by destination, and the depth of every queue under its own name', () => {
    const resources = synthesize();
    const graphs = graphsOf(resources);
    expect(series(graphs['Traffic by destination'])).toEqual([
      ['orders', 'NumberOfMessagesSent', 'RouterToordersQueue'],
      ['refunds', 'NumberOfMessagesSent', 'RouterTorefundsQueue'],
    ]);
    const depths = [...graphs.Backlog, ...graphs['Dead letters']];
    expect(depths.map(([, , , queue]) => queue).sort()).toEqual(
      resources('AWS::SQS::Queue')
        .map(([id]) => id)
        .sort(),
    );
    expect(series(graphs['Dead letters']).slice(0, 2)).toEqual([
      ['orders (subscription)', 'ApproximateNumberOfMessagesVisible', 'RouterToordersDeadLettersSubscription'],
      ['orders', 'ApproximateNumberOfMessagesVisible', 'RouterToordersDeadLettersConsumer'],
    ]);
  });

  it("finds unroutable messages by type under the router's name, which stays text", () => {
    const search = (routerName) => graphsOf(synthesize({ routerName }))['Unroutable by type'][0][0].expression;
    expect(search('shop')).toBe(`SEARCH('{SnsRouter,Router,Type} MetricName="Unroutable" Router="shop"', 'Sum', 60)`);
    expect(search(`a"b'(c)`)).toContain(String.raw`Router="a\"b\'\(c\)"', 'Sum'`);
  });

  it('can be left out', () => {
    expect(synthesize({ dashboard: false })('AWS::CloudWatch::Dashboard')).toEqual([]);
  });
});
