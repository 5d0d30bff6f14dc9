// What the text of a valid regex makes plain, so that most values need no engine. In doubt, it claims nothing.

interface RegexHints {
  /** Every match starts where the value does. */
  readonly anchored: boolean;
  /** Every match holds one of these: ".paid" for `\w+\.paid$`. */
  readonly required: readonly string[];
  /** To hold one of them is to match. */
  readonly plain: boolean;
}

/** A character class, an escape, a count, the start of a group, or one character. */
const TOKEN =
  /\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[pPx]\{.*?\}|\\[pP].|\\x..|\\[0-7]+|\\.|\{\d+,?\d*\}|\(\?:|./gsu;
const LITERAL = /^(?:[\w:@/=, -]|\\[.+*?()[\]{}^$/-])$/;
const MAY_SKIP = /^[?*{]/;
/** To look for more would take longer than the engine does. */
const MAX_REQUIRED = 8;
const ANYTHING = [''];

export function regexHints(pattern: string): RegexHints {
  if (/\(\?[^:]|\\Q/.test(pattern)) return { anchored: false, required: ANYTHING, plain: false };
  const tokens: readonly string[] = pattern.match(TOKEN) ?? [];
  let at = 0;

  const branches = (): string[][] => {
    const found = [branch()];
    while (tokens[at++] === '|') found.push(branch());
    return found;
  };
  const branch = (): string[] => {
    let [best, run] = [ANYTHING, ''];
    for (let token = tokens[at]; token !== undefined && token !== '|' && token !== ')'; token = tokens[at]) {
      at++;
      const group = token.startsWith('(') ? branches().flat() : undefined;
      const certain = !MAY_SKIP.test(tokens[at] ?? '');
      run = certain && LITERAL.test(token) ? run + token.at(-1) : '';
      const texts = certain && group && group.length <= MAX_REQUIRED ? group : [run];
      if (shortest(texts) > shortest(best)) best = texts;
    }
    return best;
  };

  const top = branches();
  const few = top.flat().length <= MAX_REQUIRED;
  return {
    anchored: top.length === 1 && tokens[0] === '^' && !MAY_SKIP.test(tokens[1] ?? ''),
    required: few ? top.flat() : ANYTHING,
    plain: few && tokens.every((token) => token === '|' || LITERAL.test(token)),
  };
}

function shortest(texts: readonly string[]): number {
  return Math.min(...texts.map(({ length }) => length));
}
