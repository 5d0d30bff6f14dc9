import type { VNode } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { Link, Route, Switch, useLocation } from 'wouter-preact';
import { messageOf, printable } from '../../util/text';
import type { Session } from '../api';
import { Empty, Failure, Loaded, View } from './components/states';
import { ChosenContext, hrefOf, useParams, usePlace } from './data/place';
import { useQuery } from './data/use-query';
import { MessageView } from './messages/message';
import { ParkedView } from './messages/parked';
import { TraceView } from './messages/trace';
import { TryView } from './messages/try';
import { OverviewView } from './overview/overview';
import { RepairFormView } from './repairs/form';
import { RepairListView } from './repairs/list';
import { RepairView } from './repairs/repair';
import { ChangesView } from './traffic/changes';
import { ReceiversView } from './traffic/receivers';
import { TypesView } from './traffic/types';

const TABS = [
  ['/', 'Overview'],
  ['/types', 'Types'],
  ['/receivers', 'Receivers'],
  ['/changes', 'Changes'],
  ['/parked', 'Parked'],
  ['/trace', 'Trace'],
  ['/try', 'Try a message'],
  ['/repairs', 'Repairs'],
] as const;

export function App(): VNode {
  const session = useQuery('session', {});
  const { routers = [], allowRepairs = false } = session.data ?? {};
  const { router: asked = routers.length === 1 ? routers[0]?.id : undefined } = useParams();
  const router = routers.find(({ id }) => id === asked);
  return (
    <ChosenContext.Provider value={router && { router, allowRepairs }}>
      <header class="top">
        <div class="bar">
          <span class="brand">
            <img src="/icon.svg" alt="" width="22" height="22" /> sns-router
          </span>
          {router && <Whereabouts routers={routers} />}
        </div>
        {router && <Tabs />}
      </header>
      <main>
        {router ? (
          <Views key={router.id} />
        ) : (
          <Loaded query={session} what="the stack">
            {() => <Chooser routers={routers} asked={asked} />}
          </Loaded>
        )}
      </main>
    </ChosenContext.Provider>
  );
}

function Whereabouts({ routers }: Pick<Session, 'routers'>): VNode {
  const { router, allowRepairs, params, go } = usePlace();
  const [path] = useLocation();
  const [, , , region, account] = router.topicArn.split(':');
  return (
    <>
      {routers.length > 1 ? (
        <select
          aria-label="Router"
          value={router.id}
          onChange={({ currentTarget }) =>
            go(hrefOf(`/${path.split('/')[1]}`, { router: currentTarget.value, range: params.range }))
          }
        >
          {routers.map(({ id }) => (
            <option key={id} value={id}>
              {printable(id)}
            </option>
          ))}
        </select>
      ) : (
        <strong class="name">{printable(router.id)}</strong>
      )}
      <span class="muted grow name">
        {router.stack} · {router.isLocal ? 'not on AWS' : `${account} · ${region}`}
      </span>
      <span class={`badge ${allowRepairs ? 'warn' : ''}`}>{allowRepairs ? 'Repairs allowed' : 'Read only'}</span>
    </>
  );
}

function Tabs(): VNode {
  const { href, allowRepairs } = usePlace();
  const [path] = useLocation();
  return (
    <nav aria-label="Views">
      {TABS.filter(([to]) => allowRepairs || to !== '/repairs').map(([to, label]) => (
        <Link key={to} href={href(to)} aria-current={`/${path.split('/')[1]}` === to ? 'page' : undefined}>
          {label}
        </Link>
      ))}
    </nav>
  );
}

function Chooser({ routers, asked }: Pick<Session, 'routers'> & { readonly asked: string | undefined }): VNode {
  return (
    <View title="Choose a router">
      {asked !== undefined && <Failure error={`There is no router ${printable(asked)} here.`} />}
      <ul class="cards">
        {routers.map(({ id, stack, topicArn }) => (
          <li key={id}>
            <Link class="card choice" href={hrefOf('/', { router: id })}>
              <strong class="name">{printable(id)}</strong>
              <span class="muted name">
                Stack {stack}, topic {topicArn.split(':')[5]}
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </View>
  );
}

function Views(): VNode {
  const [error, reset] = useErrorBoundary();
  const { href } = usePlace();
  if (error) return <Failure error={`This view could not be drawn. ${messageOf(error)}`} retry={reset} />;
  return (
    <Switch>
      <Route path="/" component={OverviewView} />
      <Route path="/types" component={TypesView} />
      <Route path="/receivers" component={ReceiversView} />
      <Route path="/changes" component={ChangesView} />
      <Route path="/parked" component={ParkedView} />
      <Route path="/parked/message" component={MessageView} />
      <Route path="/trace" component={TraceView} />
      <Route path="/try" component={TryView} />
      <Route path="/repairs" component={RepairListView} />
      <Route path="/repairs/new" component={RepairFormView} />
      <Route path="/repairs/:id">{({ id }) => <RepairView key={id} id={id} />}</Route>
      <Route>
        <View title="No such view">
          <Empty>
            <Link href={href('/')}>Go to the overview.</Link>
          </Empty>
        </View>
      </Route>
    </Switch>
  );
}
