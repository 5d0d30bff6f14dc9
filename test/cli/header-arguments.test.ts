import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { formatHeaderArguments, parseHeaderArguments } from '../../lib/cli/options/header-arguments';
import { attributeField } from '../../lib/routes/table';
import { attributesOf } from '../support/messages';

const DECLARED = [attributeField('type', 'string'), attributeField('amount', 'number')];

it('gives each header its declared type, and String where it has none', () => {
  expect(parseHeaderArguments(['type=12', 'amount=12', 'note=a=b:c'], DECLARED)).toEqual(
    attributesOf({ type: '12', amount: 12, note: 'a=b:c' }),
  );
});

it('lets an argument force the type', () => {
  expect(parseHeaderArguments(['amount:String=12', 'n:number=5', 'tags:String.Array=["a"]'], DECLARED)).toEqual({
    ...attributesOf({ amount: '12', n: 5 }),
    tags: { DataType: 'String.Array', StringValue: '["a"]' },
  });
});

it.each([
  [['placed'], /Write name=value/],
  [['=x'], /SNS refuses "" as the name/],
  [['type='], /empty header/],
  [['type=a', 'type=b'], /given twice/],
  [['amount=12,000'], /"12,000" is not.*amount:String=/],
  [['amount=0x10'], /"0x10" is not/],
  [['amount:Integer=1'], /not a data type/],
  [['tags:String.Array=a,b'], /as JSON/],
])('refuses %j with the cause and the fix', (args, message) => {
  expect(() => parseHeaderArguments(args, DECLARED)).toThrow(message);
});

it('writes headers so that a shell hands them back unchanged', () => {
  const headers = { type: `it's $HOME; "a" *`, amount: -1.5e-7, undeclared: 5 };
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${formatHeaderArguments(headers, DECLARED)}`], {
    encoding: 'utf8',
  });
  expect(parseHeaderArguments(words.trimEnd().split('\n'), DECLARED)).toEqual(attributesOf(headers));
});
