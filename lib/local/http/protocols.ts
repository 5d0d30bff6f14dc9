// AWS's two wire formats: JSON, and form-encoded requests with XML replies.

import { isObject } from '../../util/json';
import { AwsError, parseJsonInput } from '../account';
import type { Protocol } from '../service';

type Codes = Readonly<Record<string, string>>;

/** `codes` renames errors for this service. `queryCodes` are the older names that SQS sends beside them. */
export function jsonProtocol(codes: Codes, queryCodes?: Codes): Protocol {
  const headers = { 'content-type': 'application/x-amz-json-1.0' };
  return {
    parse(request, body) {
      const input = parseJsonInput('The request', body.toString(), 'SerializationException');
      if (!isObject(input)) throw new AwsError('SerializationException', 'The request is not a JSON object.');
      return { action: String(request.headers['x-amz-target']).replace(/^.*\./, ''), input };
    },
    success: (_action, output) => ({ status: 200, headers, body: JSON.stringify(output ?? {}) }),
    failure(error) {
      const code = codes[error.code] ?? error.code;
      const query = queryCodes && { 'x-amzn-query-error': `${queryCodes[code] ?? code};${errorTypeOf(error)}` };
      const body = JSON.stringify({ __type: code, message: error.message });
      return { status: error.status, headers: { ...headers, ...query }, body };
    },
  };
}

export function queryProtocol(codes: Codes = {}): Protocol {
  const headers = { 'content-type': 'text/xml' };
  return {
    parse(_request, body) {
      const form = new URLSearchParams(body.toString());
      return { action: form.get('Action') ?? '', input: collapse(nest(form)) };
    },
    success: (action, output) => ({
      status: 200,
      headers,
      body: xml({ [`${action}Response`]: { [`${action}Result`]: output ?? {} } }),
    }),
    failure: (error) => ({
      status: error.status,
      headers,
      body: xml({
        ErrorResponse: {
          Error: { Type: errorTypeOf(error), Code: codes[error.code] ?? error.code, Message: error.message },
        },
      }),
    }),
  };
}

function errorTypeOf(error: AwsError): string {
  return error.status < 500 ? 'Sender' : 'Receiver';
}

type Tree = Map<string, Tree | string>;
const MAX_DEPTH = 12;

function nest(form: URLSearchParams): Tree {
  const root: Tree = new Map();
  for (const [key, value] of form) {
    const path = key.split('.', MAX_DEPTH);
    const leaf = path.pop() ?? '';
    let node = root;
    for (const step of path) {
      const found = node.get(step);
      const child: Tree = found instanceof Map ? found : new Map();
      node.set(step, child);
      node = child;
    }
    node.set(leaf, value);
  }
  return root;
}

/** `X.member.N` is a list, and `X.entry.N` a map. */
function collapse(node: Tree | string | undefined): unknown {
  if (!(node instanceof Map)) return node;
  const [members, entries] = [node.get('member'), node.get('entry')];
  if (members instanceof Map) return [...members].sort(([a], [b]) => Number(a) - Number(b)).map(([, m]) => collapse(m));
  if (entries instanceof Map) {
    const pairs = [...entries.values()].filter((entry) => entry instanceof Map);
    return Object.fromEntries(
      pairs.map((pair) => [pair.get('Name') ?? pair.get('key'), collapse(pair.get('Value') ?? pair.get('value'))]),
    );
  }
  return Object.fromEntries([...node].map(([key, child]) => [key, collapse(child)]));
}

export function xml(value: unknown): string {
  if (Array.isArray(value)) return value.map((member) => `<member>${xml(member)}</member>`).join('');
  if (value instanceof Map) return [...value].map(([key, each]) => xml({ entry: { key, value: each } })).join('');
  if (!isObject(value)) return String(value).replace(/[<>&\r\n]/g, (character) => `&#${character.charCodeAt(0)};`);
  return Object.entries(value)
    .map(([name, child]) => (child === undefined ? '' : `<${name}>${xml(child)}</${name}>`))
    .join('');
}
