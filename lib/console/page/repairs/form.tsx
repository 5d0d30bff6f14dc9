// What a correction, a send to one team or a replay needs before its dry run.

import type { ComponentChildren, VNode } from 'preact';
import { useHistoryState } from 'wouter-preact/use-browser-location';
import type { ReceiverKind } from '../../../operations/traffic/receivers';
import type { RepairRequest } from '../../requests';
import { Facts, Form, linesOf, textOf } from '../components/controls';
import { Card, Empty, Failure, View } from '../components/states';
import { usePlace } from '../data/place';
import { useQuery } from '../data/use-query';
import type { Choice } from '../messages/selection';
import { type Draft, usePropose } from './actions';
import { choiceText } from './describe';

const UNMATCHED = { command: 'redrive', source: { kind: 'unmatched' } } as const;
const DAY_MILLIS = 86_400_000;

export function RepairFormView(): VNode {
  const draft = useHistoryState<Draft | null>() ?? { form: 'replay' };
  if (draft.form === 'replay') return <Replay draft={draft} />;
  return draft.form === 'correct' ? <Correct choice={draft.choice} /> : <Team choice={draft.choice} />;
}

function Correct({ choice }: { readonly choice: Choice }): VNode {
  const requestOf = (values: FormData): RepairRequest | string => {
    const [retype, set] = [values.has('retype'), someLines(values, 'set')];
    return retype || set ? { ...UNMATCHED, ...choice, retype, set } : 'Choose a correction, or set a header.';
  };
  return (
    <Proposal title="Correct and redrive" requestOf={requestOf}>
      <Facts rows={[['Messages', choiceText(choice)]]} />
      <label class="inline">
        <input type="checkbox" name="retype" defaultChecked /> Give each attribute the type that the table declares
      </label>
      <label>
        Headers to set
        <textarea name="set" rows={3} spellcheck={false} placeholder="name=value" />
      </label>
      <small class="muted">
        One name=value on each line. The corrected message keeps its id, and goes by the deployed table.
      </small>
    </Proposal>
  );
}

function Team({ choice }: { readonly choice: Choice }): VNode {
  return (
    <Proposal
      title="Send to one team"
      requestOf={(values) => ({ ...UNMATCHED, ...choice, to: textOf(values, 'receiver') })}
    >
      <Facts rows={[['Messages', choiceText(choice)]]} />
      <ReceiverField label="Subscriber" kinds={['subscriber']} />
      <small class="muted">
        It gets those that its filter takes. They stay parked for the others, with a note of who has them.
      </small>
    </Proposal>
  );
}

function Replay({
  draft: { destination, id = [], publishedAt },
}: {
  readonly draft: Draft & { form: 'replay' };
}): VNode {
  const { router } = usePlace();
  if (!router.hasArchive) {
    return (
      <View title="Replay">
        <Card>
          <Empty>
            <p>
              This router has no archive, so there is nothing to replay. Give it the prop <code>archive</code>, or run{' '}
              <code>dev --archive</code>. It keeps what is published from then on.
            </p>
          </Empty>
        </Card>
      </View>
    );
  }
  const minute = (millis: number): string => new Date(millis).toISOString().slice(0, 16);
  const end = publishedAt ? Date.parse(publishedAt) : Date.now();
  const requestOf = (values: FormData): RepairRequest => ({
    command: 'replay',
    destination: textOf(values, 'receiver') ?? '',
    since: `${textOf(values, 'since')}:00.000Z`,
    until: `${textOf(values, 'until')}:00.000Z`,
    type: someLines(values, 'type'),
    id: someLines(values, 'id'),
    reprocess: values.has('reprocess'),
  });
  return (
    <Proposal title="Replay" requestOf={requestOf}>
      <ReceiverField label="Receiver" kinds={['destination', 'claim', 'subscriber']} value={destination} />
      <div class="pair">
        <label>
          Published from (UTC)
          <input
            type="datetime-local"
            name="since"
            required
            defaultValue={minute(publishedAt ? end : end - DAY_MILLIS)}
          />
        </label>
        <label>
          Until (UTC)
          <input type="datetime-local" name="until" required defaultValue={minute(end + 60_000)} />
        </label>
        <label>
          Only these types
          <textarea name="type" rows={2} spellcheck={false} placeholder="One on each line" />
        </label>
        <label>
          Only these ids
          <textarea name="id" rows={2} spellcheck={false} placeholder="One on each line" defaultValue={id.join('\n')} />
        </label>
      </div>
      <label class="inline">
        <input type="checkbox" name="reprocess" /> Give them new ids, so that an idempotent consumer handles them again
      </label>
      <small class="muted">The dry run reads that range of the archive, which S3 bills.</small>
    </Proposal>
  );
}

function ReceiverField({
  label,
  kinds,
  value,
}: {
  readonly label: string;
  readonly kinds: readonly ReceiverKind[];
  readonly value?: string | undefined;
}): VNode {
  const { router, hours } = usePlace();
  const { receivers = [] } = useQuery('traffic', { router: router.id, hours }).data ?? {};
  return (
    <label>
      {label}
      <input name="receiver" list="receivers" required autocomplete="off" spellcheck={false} defaultValue={value} />
      <datalist id="receivers">
        {receivers
          .filter(({ kind, left }) => kinds.includes(kind) && !left)
          .map(({ name }) => (
            <option key={name} value={name} />
          ))}
      </datalist>
    </label>
  );
}

/** `requestOf` may say what is missing instead. */
function Proposal(props: {
  readonly title: string;
  requestOf(values: FormData): RepairRequest | string;
  readonly children: ComponentChildren;
}): VNode {
  const [action, propose] = usePropose();
  const submit = (values: FormData): void => {
    const request = props.requestOf(values);
    if (typeof request === 'string') action.run(() => Promise.reject(new Error(request)));
    else propose(request);
  };
  return (
    <View title={props.title}>
      <Card>
        <Form class="fields narrow" onSubmit={submit}>
          {props.children}
          <Failure error={action.error} />
          <div class="tools">
            <button type="submit" class="primary">
              Dry run
            </button>
            <span class="muted">Nothing changes until you confirm.</span>
          </div>
        </Form>
      </Card>
    </View>
  );
}

function someLines(values: FormData, name: string): string[] | undefined {
  const lines = linesOf(textOf(values, name));
  return lines.length > 0 ? lines : undefined;
}
