// Each way in which a template reads Parameter Store or Secrets Manager.

import { Lambda } from '@aws-sdk/client-lambda';
import { App, Fn, SecretValue, Stack } from 'aws-cdk-lib';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { StringListParameter, StringParameter } from 'aws-cdk-lib/aws-ssm';
import { expect, it } from 'vitest';
import { inlineFunction } from '../local/stacks';
import { startKit } from '../support/kit';

const VALUES = { ssm: { '/colour': 'green', '/sizes': 's,m' }, secrets: { db: '{"user":"ann"}' } };
const secret = (options?) => SecretValue.secretsManager('db', options).unsafeUnwrap();

async function environmentOf(variables, values) {
  const { aws } = await startKit();
  const stack = new Stack(new App(), 'Shop');
  const fn = inlineFunction(stack, 'exports.handler = async () => process.env', { environment: variables(stack) });
  const FunctionName = (await aws.deploy(stack, values)).resolve(fn.functionName);
  return JSON.parse((await new Lambda(aws.clientConfig).invoke({ FunctionName })).Payload.transformToString());
}

it('gives a function the value of each form', async () => {
  const variables = (stack) => ({
    TYPED: StringParameter.valueForStringParameter(stack, '/colour'),
    VERSIONED: `a ${StringParameter.valueForStringParameter(stack, '/colour', 1)} b`,
    LIST: Fn.join('+', StringListParameter.valueForTypedListParameter(stack, '/sizes')),
    WHOLE: secret(),
    FIELD: secret({ jsonField: 'user', versionStage: 'AWSCURRENT' }),
    IMPORTED: Secret.fromSecretNameV2(stack, 'Db', 'db').secretValueFromJson('user').unsafeUnwrap(),
    OWN: new Secret(stack, 'Own', { generateSecretString: { passwordLength: 7 } }).secretValue.unsafeUnwrap(),
  });
  expect(await environmentOf(variables, VALUES)).toMatchObject({
    TYPED: 'green',
    VERSIONED: 'a green b',
    LIST: 's+m',
    WHOLE: '{"user":"ann"}',
    FIELD: 'ann',
    IMPORTED: 'ann',
    OWN: expect.stringMatching(/^\w{7}$/),
  });
});

it.each([
  [(stack) => StringParameter.valueForStringParameter(stack, '/absent'), "ssm: { '/absent': VALUE }"],
  [() => '{{resolve:ssm:/absent}}', '--ssm /absent=VALUE'],
  [() => '{{resolve:ssm:/absent:2}}', '"/absent:2", which is not in Parameter Store'],
  [() => '{{resolve:ssm-secure:/colour}}', 'CloudFormation does not take {{resolve:ssm-secure:/colour}}'],
  [() => SecretValue.secretsManager('absent').unsafeUnwrap(), "secrets: { 'absent': VALUE }"],
  [() => secret({ jsonField: 'password' }), 'with the key "password"'],
  [() => secret({ versionStage: 'AWSPREVIOUS' }), 'Secrets Manager does not hold'],
])('fails the deploy, and names what is missing (%#)', async (value, message) => {
  await expect(environmentOf((stack) => ({ VALUE: value(stack) }), VALUES)).rejects.toThrow(message);
});

it('keeps a generated secret through a deploy that changes only its description', async () => {
  const { aws } = await startKit();
  async function deployedValue(description, passwordLength) {
    const stack = new Stack(new App(), 'Shop');
    const { secretValue } = new Secret(stack, 'Own', { description, generateSecretString: { passwordLength } });
    const environment = { OWN: secretValue.unsafeUnwrap(), DESCRIPTION: description };
    const fn = inlineFunction(stack, 'exports.handler = async () => process.env.OWN', { environment });
    const FunctionName = (await aws.deploy(stack)).resolve(fn.functionName);
    return JSON.parse((await new Lambda(aws.clientConfig).invoke({ FunctionName })).Payload.transformToString());
  }
  const first = await deployedValue('first', 20);
  expect(await deployedValue('second', 20)).toBe(first);
  expect(await deployedValue('third', 30)).toHaveLength(30);
});
