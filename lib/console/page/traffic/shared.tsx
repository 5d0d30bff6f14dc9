// What the views of the traffic have in common.

import type { ComponentChildren, VNode } from 'preact';
import { Link } from 'wouter-preact';
import type { Traffic } from '../../../operations/traffic/traffic';
import { printable } from '../../../util/text';
import { RangePicker } from '../components/controls';
import { Loaded, Notices, Refresh, View } from '../components/states';
import { NO_TYPE, typeName } from '../data/format';
import { usePlace } from '../data/place';
import { useQuery } from '../data/use-query';

interface Props {
  readonly title: string;
  readonly only?: { readonly type: string } | { readonly receiver: string };
  children(traffic: Traffic): ComponentChildren;
}

const PARTIAL = 'The safety net is off, so these counts leave out the messages that SNS delivers by itself.';

export function TrafficView({ title, only, children }: Props): VNode {
  const { router, hours } = usePlace();
  const query = useQuery('traffic', { router: router.id, hours, ...only });
  return (
    <View
      title={title}
      tools={
        <>
          <Refresh queries={[query]} />
          <RangePicker />
        </>
      }
    >
      <Loaded query={query} what="the counts">
        {(traffic) => (
          <>
            <TrafficNotices traffic={traffic} />
            {children(traffic)}
          </>
        )}
      </Loaded>
    </View>
  );
}

export function TrafficNotices({ traffic }: { readonly traffic: Traffic }): VNode {
  return <Notices sentences={[...(traffic.partial ? [PARTIAL] : []), ...traffic.warnings]} />;
}

export function TypeLink({ type }: { readonly type: string | null }): VNode {
  return (
    <Link class="name" href={usePlace().href('/types', { type: type ?? NO_TYPE })}>
      {typeName(type)}
    </Link>
  );
}

export function ReceiverLink({ name }: { readonly name: string }): VNode {
  return (
    <Link class="name" href={usePlace().href('/receivers', { name })}>
      {printable(name)}
    </Link>
  );
}

/** The first few, in a line. */
export function Few({ items }: { readonly items: readonly VNode[] }): VNode {
  return (
    <span class="few">
      {items.slice(0, 3)}
      {items.length > 3 && <span class="muted">+{items.length - 3}</span>}
    </span>
  );
}
