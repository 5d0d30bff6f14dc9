// Strings that a regex is likely to match, from walks through its compiled program. Anchors and word boundaries are
// passed over, so whoever uses one must test it.

interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  /** One code point, or the two ends of each range. */
  readonly runes: ArrayLike<number>;
  matchRune(rune: number): boolean;
}

/** RE2's operation codes. Those from `rune` on read a character. */
const OP = { alt: 1, altMatch: 2, fail: 5, match: 6, rune: 8 } as const;
const READABLE = [...'xabcdefghijklmnopqrstuvwyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:/@+=, '];
const WALKS = 24;
const LONGEST_WALK = 5000;

/** The same ones on every run, the short ones first. */
export function regexExamples(pattern: string): string[] {
  const { RE2JS } = require('re2js') as typeof import('re2js');
  const { inst, start } = RE2JS.compile(pattern).re2().prog as { inst: Instruction[]; start: number };
  let state = 1;
  const random = (below: number): number => {
    state = (state * 48_271) % 0x7fffffff;
    return (state >> 8) % below;
  };

  const walk = (plain: boolean): string[] => {
    let text = '';
    for (let at = start, steps = 0; steps < LONGEST_WALK; steps++) {
      const instruction = inst[at] as Instruction;
      const { op, out, arg } = instruction;
      if (op === OP.match) return [text];
      if (op === OP.fail) break;
      if (op >= OP.rune) {
        const choices = charactersOf(instruction);
        text += choices[plain ? 0 : random(choices.length)] ?? '';
      }
      at = (op === OP.alt || op === OP.altMatch) && random(2) ? arg : out;
    }
    return [];
  };
  const walks = (plain: boolean): string[] =>
    Array.from({ length: WALKS }, () => walk(plain))
      .flat()
      .sort((a, b) => a.length - b.length);
  return [...new Set([...walks(true), ...walks(false)])];
}

function charactersOf(instruction: Instruction): string[] {
  const readable = READABLE.filter((character) => instruction.matchRune(character.charCodeAt(0)));
  return readable.length > 0 ? readable : Array.from(instruction.runes, (rune) => String.fromCodePoint(rune));
}
