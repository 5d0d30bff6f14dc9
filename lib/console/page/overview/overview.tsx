import type { VNode } from 'preact';
import { printable } from '../../../util/text';
import { RangePicker } from '../components/controls';
import { Card, Loaded, Refresh, View } from '../components/states';
import { usePlace } from '../data/place';
import { useQuery } from '../data/use-query';
import { Hours } from '../traffic/hours';
import { TrafficNotices } from '../traffic/shared';
import { Flow } from './flow';
import { Problems, Tiles } from './problems';

export function OverviewView(): VNode {
  const { router, hours, params } = usePlace();
  const overview = useQuery('overview', { router: router.id });
  const traffic = useQuery('traffic', { router: router.id, hours });
  return (
    <View title="Overview" tools={<Refresh queries={[overview, traffic]} />}>
      <Loaded query={overview} what="the queues and alarms">
        {(data) => (
          <>
            <Tiles overview={data} />
            <Problems overview={data} />
          </>
        )}
      </Loaded>
      <div class="heading section">
        <h2>Traffic</h2>
        <RangePicker />
      </div>
      <Loaded query={traffic} what="the counts">
        {(data) => (
          <>
            <TrafficNotices traffic={data} />
            <Flow traffic={data} />
            <Card title={`Messages by hour${params.focus === undefined ? '' : ` to ${printable(params.focus)}`}`}>
              <Hours traffic={data} receiver={params.focus} />
            </Card>
          </>
        )}
      </Loaded>
    </View>
  );
}
