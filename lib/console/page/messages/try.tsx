// Explains a message that the user types. It is kept in the history's state, so a body is in no URL.

import type { VNode } from 'preact';
import { useHistoryState } from 'wouter-preact/use-browser-location';
import { CommandLine, Form, linesOf, textOf } from '../components/controls';
import { Card, Empty, Loaded, Notices, View } from '../components/states';
import { usePlace } from '../data/place';
import { useQuery } from '../data/use-query';
import { ExplanationCards } from './explanation';

interface Typed {
  readonly headers?: string | undefined;
  readonly body?: string | undefined;
  readonly subject?: string | undefined;
  /** Tells two tries of one message apart, as the table may have changed between them. */
  readonly at?: number;
}

export function TryView(): VNode {
  const { router, href, go } = usePlace();
  const typed = useHistoryState<Typed | null>();
  const declared = router.headers.map(
    ({ name, type, source }) => `${name} (${type}${source.kind === 'attribute' ? '' : `, in the ${source.kind}`})`,
  );
  const submit = (values: FormData): void => {
    const [headers, body, subject] = ['headers', 'body', 'subject'].map((name) => textOf(values, name));
    go(href('/try'), { replace: true, state: { headers, body, subject, at: Date.now() } satisfies Typed });
  };
  return (
    <View title="Try a message">
      <div class="pair">
        <Card>
          <Form class="fields" onSubmit={submit}>
            <label>
              Headers
              <textarea
                name="headers"
                rows={5}
                spellcheck={false}
                placeholder={`${router.typeHeader}=…`}
                defaultValue={typed?.headers}
              />
            </label>
            <small class="muted name">One name=value on each line. The table declares {declared.join(', ')}.</small>
            <label>
              Body
              <textarea name="body" rows={7} spellcheck={false} defaultValue={typed?.body} />
            </label>
            <label>
              Subject
              <input name="subject" defaultValue={typed?.subject} />
            </label>
            <div class="tools">
              <button type="submit" class="primary">
                Show who gets it
              </button>
              <span class="muted">Nothing is published.</span>
            </div>
          </Form>
        </Card>
        <div>
          {typed ? (
            <Answer key={typed.at} typed={typed} />
          ) : (
            <Card>
              <Empty>Type a message, to see who would get it and why.</Empty>
            </Card>
          )}
        </div>
      </div>
    </View>
  );
}

function Answer({ typed: { headers, body, subject } }: { readonly typed: Typed }): VNode {
  const query = useQuery('explain', { router: usePlace().router.id, headers: linesOf(headers), body, subject });
  return (
    <Loaded query={query} what="the deployed table">
      {(explained) => (
        <>
          <Notices sentences={explained.warnings} />
          <ExplanationCards title="Who would get it" explained={explained} />
          <CommandLine line={explained.commandLine} />
        </>
      )}
    </Loaded>
  );
}
