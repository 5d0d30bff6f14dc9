// The buttons that begin a repair. None changes anything: each leads to a dry run.

import type { ComponentChildren, VNode } from 'preact';
import { Link } from 'wouter-preact';
import type { Stuck } from '../../../operations/status/problems';
import type { RepairRequest } from '../../requests';
import { Failure } from '../components/states';
import { call } from '../data/call';
import { usePlace } from '../data/place';
import { type Action, useAction } from '../data/use-query';
import type { Choice } from '../messages/selection';

/** A repair that needs more from the user. It is kept in the history's state. */
export type Draft =
  | { readonly form: 'correct' | 'team'; readonly choice: Choice }
  | {
      readonly form: 'replay';
      readonly destination?: string;
      readonly id?: readonly string[];
      readonly publishedAt?: string;
    };

interface Props {
  readonly source: Stuck;
  /** Or why nothing can be repaired yet. */
  readonly choice: Choice | string;
  readonly summary: string;
}

export function usePropose(): [Action, (repair: RepairRequest) => void] {
  const [{ router, href, go }, action] = [usePlace(), useAction()];
  const propose = async (repair: RepairRequest): Promise<void> => {
    const { id } = await call('propose', { router: router.id, repair });
    go(href(`/repairs/${id}`));
  };
  return [action, (repair) => action.run(() => propose(repair))];
}

export function RepairActions({ source, choice, summary }: Props): VNode {
  const { allowRepairs } = usePlace();
  const [action, propose] = usePropose();
  if (!allowRepairs)
    return (
      <p class="muted">
        To repair messages from here, start the console with <code>--allow-repairs</code>.
      </p>
    );
  if (typeof choice === 'string') return <div class="actions muted">{choice}</div>;
  return (
    <>
      <Failure error={action.error} />
      <div class="actions">
        <strong class="grow">{summary}</strong>
        <button type="button" class="primary" onClick={() => propose({ command: 'redrive', source, ...choice })}>
          Redrive…
        </button>
        {source.kind === 'unmatched' && <DraftLink draft={{ form: 'correct', choice }}>Correct…</DraftLink>}
        {source.kind === 'unmatched' && <DraftLink draft={{ form: 'team', choice }}>Send to one team…</DraftLink>}
        <button type="button" class="danger" onClick={() => propose({ command: 'discard', source, ...choice })}>
          Discard…
        </button>
      </div>
    </>
  );
}

export function DraftLink({
  draft,
  children,
}: {
  readonly draft: Draft;
  readonly children: ComponentChildren;
}): VNode | null {
  const { href, allowRepairs } = usePlace();
  return allowRepairs ? (
    <Link class="button" href={href('/repairs/new')} state={draft}>
      {children}
    </Link>
  ) : null;
}
