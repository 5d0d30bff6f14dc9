// One stuck message, from the server's last reading of its queue.

import type { VNode } from 'preact';
import { printable } from '../../../util/text';
import { Facts, Table } from '../components/controls';
import { Age, Card, Empty, Failure, Loaded, View } from '../components/states';
import type { Reply } from '../data/call';
import { count, NO_TYPE, time } from '../data/format';
import { usePlace } from '../data/place';
import { sourceName, sourceOf } from '../data/sources';
import { useQuery } from '../data/use-query';
import { RepairActions } from '../repairs/actions';
import { TypeLink } from '../traffic/shared';
import { ExplanationCards } from './explanation';
import { TraceButton } from './trace';

export function MessageView(): VNode {
  const { job = '', index } = usePlace().params;
  const query = useQuery('message', { job, index: Number(index ?? 0) });
  const { id, readAt } = query.data ?? {};
  const tools = id !== undefined && (
    <>
      {readAt && <Age at={Date.parse(readAt)} />}
      <TraceButton id={id} />
    </>
  );
  return (
    <View title={id === undefined ? 'A message' : printable(id)} tools={tools}>
      <Loaded query={query} what="the message">
        {(message) => <Message message={message} retry={query.refresh} />}
      </Loaded>
    </View>
  );
}

function Message({ message, retry }: { readonly message: Reply<'message'>; retry(): void }): VNode {
  const { id, type, reason, handlerError, error, sentAt, groupId, envelope, explained } = message;
  const source = sourceOf(usePlace().params);
  const attributes = Object.entries(envelope.MessageAttributes ?? {});
  const isUnexplained = reason === undefined && !handlerError && !error;
  return (
    <>
      <Card title="Why it is here">
        <Facts
          rows={[
            ['Queue', sourceName(source)],
            ['Type', <TypeLink key="type" type={type} />],
            [
              'Reason',
              isUnexplained ? 'None was recorded. Look in the log of its consumer.' : reason && printable(reason),
            ],
            [
              "Handler's last error",
              handlerError &&
                `${printable(handlerError.message)} (after ${count(handlerError.receiveCount, 'try', 'tries')}, at ${time(handlerError.at)})`,
            ],
            ["SNS's error", error && printable(`${error.message ?? ''} (${error.code})`)],
            ['Sent to the queue', time(sentAt)],
            ['Subject', envelope.Subject && printable(envelope.Subject)],
            ['Message group', groupId && printable(groupId)],
          ]}
        />
        <RepairActions source={source} choice={{ type: [type ?? NO_TYPE], id: [id] }} summary="This message" />
      </Card>
      <div class="pair">
        <div>
          <Card title="Headers">
            {attributes.length === 0 ? (
              <Empty>It has no attributes.</Empty>
            ) : (
              <Table
                rows={attributes}
                columns={[
                  { title: 'Name', cell: ([name]) => <span class="name">{printable(name)}</span> },
                  { title: 'Type', class: 'time', cell: ([, { Type }]) => printable(Type) },
                  { title: 'Value', cell: ([, { Value }]) => <code>{printable(Value)}</code> },
                ]}
              />
            )}
          </Card>
          <Card title="Body">
            <pre>{readable(envelope.Message)}</pre>
          </Card>
        </div>
        <div>
          {typeof explained === 'string' ? (
            <Card title="Where it would go now">
              <Failure error={explained} retry={retry} />
            </Card>
          ) : (
            <ExplanationCards
              title="Where it would go now"
              explained={explained}
              note={
                source.kind === 'destination'
                  ? `That is by today's table. A redrive sends it to ${source.name} alone.`
                  : 'A redrive leaves out those that already have it.'
              }
            />
          )}
        </div>
      </div>
    </>
  );
}

/** JSON is indented only where that changes nothing else, such as a long number. */
function readable(body: string): string {
  let text = body;
  try {
    const value: unknown = JSON.parse(body);
    if (JSON.stringify(value) === body) text = JSON.stringify(value, null, 2);
  } catch {
    // It is not JSON.
  }
  return text.replace(/[^\n\t]+/g, printable);
}
