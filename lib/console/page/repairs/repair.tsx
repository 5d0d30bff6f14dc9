// One repair: its dry run, the confirmation, and the result.

import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { printable } from '../../../util/text';
import type { RepairView as Repair } from '../../api';
import { CommandLine, Facts, Form, textOf } from '../components/controls';
import { Age, Card, Failure, JobStatus, Loaded, Notice, View } from '../components/states';
import { call } from '../data/call';
import { count } from '../data/format';
import { usePlace } from '../data/place';
import { paramsOf } from '../data/sources';
import { markOutdated, useAction, useQuery } from '../data/use-query';
import { usePropose } from './actions';
import { choiceText, originOf, titleOf } from './describe';
import { affectedBy, Outcome } from './outcome';

export function RepairView({ id }: { readonly id: string }): VNode {
  const query = useQuery('repair', { id }, ({ dryRun, run = dryRun }) => !run.endedAt);
  const state = query.data?.run?.state;
  useEffect(() => state && markOutdated(), [state]);
  return (
    <View title={query.data ? titleOf(query.data.request) : 'A repair'}>
      <Loaded query={query} what="the repair">
        {(repair) => <Steps repair={repair} refresh={query.refresh} />}
      </Loaded>
    </View>
  );
}

function Steps({ repair, refresh }: { readonly repair: Repair; refresh(): void }): VNode {
  const { href } = usePlace();
  const { request, dryRun, run, save, commandLine } = repair;
  const [proposing, propose] = usePropose();
  const again = (): void => propose(request);
  const resume = run?.result?.command === 'replay' ? run.result.resume : null;
  return (
    <>
      <Card>
        <Facts
          rows={[
            ['From', originOf(request)],
            ['Messages', choiceText(request)],
            ['Saved to', save && <code key="file">{printable(save)}</code>],
          ]}
        />
        <h3>The same from a terminal</h3>
        <CommandLine line={commandLine} />
      </Card>
      <Failure error={proposing.error} />
      {run && (
        <Card title="Result" tools={run.endedAt && <Age at={Date.parse(run.endedAt)} verb="Ended" />}>
          <JobStatus job={run} counts={request.command === 'discard' ? 'discarded' : 'sent'} retry={again} />
          {!run.endedAt && <p class="muted">It goes on if you close this tab. You will find it under Repairs.</p>}
          {run.result && <Outcome result={run.result} />}
          {run.endedAt && (
            <div class="tools">
              {resume && request.command === 'replay' && (
                <button type="button" class="primary" onClick={() => propose({ ...request, resume })}>
                  Go on from there…
                </button>
              )}
              <Link class="button" href={href('/')}>
                Overview
              </Link>
              {'source' in request && (
                <Link class="button" href={href('/parked', paramsOf(request.source))}>
                  Back to the queue
                </Link>
              )}
            </div>
          )}
        </Card>
      )}
      <Card title="Dry run" tools={dryRun.endedAt && <Age at={Date.parse(dryRun.endedAt)} verb="Ended" />}>
        <JobStatus job={dryRun} counts="found" retry={again} />
        {dryRun.result && <Outcome result={dryRun.result} />}
        {dryRun.result && !run && (
          <Confirmation repair={repair} affected={affectedBy(dryRun.result)} refresh={refresh} again={again} />
        )}
      </Card>
    </>
  );
}

function Confirmation(props: {
  readonly repair: Repair;
  readonly affected: number;
  refresh(): void;
  again(): void;
}): VNode {
  const {
    repair: { id, request, objection },
    affected,
    refresh,
    again,
  } = props;
  const action = useAction();
  if (objection || affected === 0)
    return (
      <Notice>
        <span class="grow">{objection ?? 'It would change nothing.'}</span>
        <button type="button" onClick={again}>
          Run it dry again
        </button>
      </Notice>
    );
  const confirm = (values: FormData): void => {
    const rate = textOf(values, 'rate');
    action.run(() => call('confirm', { id, rate: rate === undefined ? undefined : Number(rate) }).finally(refresh));
  };
  return (
    <>
      <Failure error={action.error} />
      <Form class="actions" onSubmit={confirm}>
        <span class="muted grow">
          Nothing has changed yet.{' '}
          {request.command !== 'replay' && 'A message that has arrived since, and fits the choice, is taken too.'}
        </span>
        <label class="inline">
          At most <input type="number" name="rate" min="0.01" max="999999" step="0.01" placeholder="no limit" /> a
          second
        </label>
        <button
          type="submit"
          class={request.command === 'discard' ? 'primary danger' : 'primary'}
          aria-disabled={action.busy}
        >
          Confirm: {request.command} {count(affected)}
        </button>
      </Form>
    </>
  );
}
