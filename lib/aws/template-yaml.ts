// YAML as CloudFormation reads it: version 1.1, with short forms of functions, and the last of two equal keys winning.

import { CST, isMap, isScalar, isSeq, Lexer, Pair, parseDocument, type Tags, visit, YAMLMap } from 'yaml';

/** What the library would take for a boolean or a number, but is text: `Y`, `n`, `.`, `e5`, or an id such as `0189`. */
const TEXT = String.raw`[YyNn]$|[-+]?[._]*(?:[eE][-+]?\d+)?$|[-+]?0\d*[89]\d*$`;
const MAX_ALIASES = 10_000;

/** `!Ref x` becomes `{ Ref: x }`, and `!Sub x` becomes `{ "Fn::Sub": x }`. */
export function parseTemplateYaml(text: string): unknown {
  const document = parseDocument(quoteDashes(text.replace(/\r\n?/g, '\n')), {
    version: '1.1',
    customTags,
    uniqueKeys: false,
    logLevel: 'error',
  });
  if (document.errors[0]) throw new Error(document.errors[0].message.split(':\n')[0]);
  visit(document, (_, node) => {
    if (!(isScalar(node) || isMap(node) || isSeq(node)) || !node.tag?.startsWith('!')) return undefined;
    const call = new YAMLMap();
    call.items.push(new Pair(node.tag === '!Ref' ? 'Ref' : `Fn::${node.tag.slice(1)}`, node));
    [call.anchor, node.anchor, node.tag] = [node.anchor, undefined, undefined];
    return call;
  });
  return document.toJS({ maxAliasCount: MAX_ALIASES });
}

/** YAML 1.1 allows the bare dash in `!Join [-, [a, b]]`, but the library's grammar is that of 1.2. */
function quoteDashes(text: string): string {
  const markers: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR, ''];
  const tokens = [...new Lexer().lex(text)].filter((token) => !markers.includes(token));
  const isBare = (at: number): boolean => /^ *[,\]]/.test(tokens.slice(at + 1, at + 3).join(''));
  return tokens.map((token, at) => (token === '-' && isBare(at) ? "'-'" : token)).join('');
}

function customTags(tags: Tags): Tags {
  return tags.flatMap((tag): Tags => {
    if (typeof tag === 'string' || tag.collection || !tag.test) return [tag];
    if (tag.tag.endsWith(':timestamp')) return [];
    if (!/:(bool|int|float)$/.test(tag.tag)) return [tag];
    return [{ ...tag, test: new RegExp(`^(?!${TEXT})(?:${tag.test.source})`) }];
  });
}
