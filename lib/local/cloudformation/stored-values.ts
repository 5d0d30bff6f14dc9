// What a template reads from Parameter Store and Secrets Manager: through a parameter's type, or a dynamic reference.

import { isObject, tryParseJson } from '../../util/json';
import { quote } from '../../util/text';
import type { SecretsService } from '../secrets';
import type { SsmService } from '../ssm';
import { type StackArtifact, typedValue } from './assembly';
import { placeholderOf } from './placeholder';

/** Values by name, which exist on AWS before the deploy. */
export interface SuppliedValues {
  readonly ssm?: Readonly<Record<string, string>> | undefined;
  readonly secrets?: Readonly<Record<string, string>> | undefined;
}

const REFERENCE = /\{\{resolve:([\w-]+):(.*?)\}\}/g;
const SECRET = /^(arn:(?:[^:]*:){5}[^:]+|[^:]+)(?::(?:SecretString)?(?::([^:]*)(?::([^:]*)(?::([^:]*))?)?)?)?$/;
/** AWS's own, such as an image's id, and the bootstrap's version. Nothing that runs here needs them. */
const PUBLIC_PARAMETER = /^\/(aws\/service|cdk-bootstrap)\//;

export class StoredValues {
  constructor(
    private readonly ssm: Pick<SsmService, 'supply' | 'read'>,
    private readonly secrets: Pick<SecretsService, 'put' | 'read'>,
  ) {}

  supply({ ssm = {}, secrets = {} }: SuppliedValues): void {
    for (const [name, value] of Object.entries(ssm)) this.ssm.supply(name, value);
    for (const [name, value] of Object.entries(secrets))
      if (this.secrets.read(name)?.SecretString !== value) this.secrets.put(name, value);
  }

  /** The stack's parameters, with the stored value in place of each that names one. */
  parametersOf({ name: stack, template, parameters }: StackArtifact): StackArtifact['parameters'] {
    return new Map(
      [...parameters].map(([name, given]) => {
        const [isStored, type] =
          /^AWS::SSM::Parameter::(?:Name|Value<(.+)>)$/.exec(`${template.Parameters?.[name]?.Type}`) ?? [];
        if (!isStored) return [name, given];
        const stored = this.parameter(String(given), stack);
        return [name, type ? typedValue(type, stored) : given];
      }),
    );
  }

  /** Replaces the dynamic references in a value whose intrinsic functions have been evaluated. */
  resolve<Value>(value: Value, stack: string): Value {
    if (Array.isArray(value)) return value.map((item) => this.resolve(item, stack)) as Value;
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.resolve(item, stack)])) as Value;
    if (typeof value !== 'string') return value;
    return value.replace(REFERENCE, (reference, service: string, key: string) => {
      if (service === 'ssm') return this.parameter(key, stack);
      if (service === 'secretsmanager') return this.secret(key);
      // `ssm-secure` is for a few passwords, of resources that do not run here.
      throw new Error(
        `CloudFormation does not take ${reference} in this property. Use a secret, or read it at run time.`,
      );
    }) as Value;
  }

  private parameter(key: string, stack: string): string {
    const [, name = key, version] = /^(.*):(\d+)$/.exec(key) ?? [];
    const found = this.ssm.read(name, version === undefined ? undefined : Number(version));
    if (found?.Type === 'SecureString')
      throw new Error(`The parameter ${quote(name)} is a SecureString, which CloudFormation does not read here.`);
    if (found) return found.Value;
    if (PUBLIC_PARAMETER.test(name)) return placeholderOf(stack, name.replace(/\W/g, ''));
    throw new Error(
      `The stack ${stack} reads ${quote(key)}, which is not in Parameter Store. ${howToGive('ssm', name)}`,
    );
  }

  private secret(key: string): string {
    const [, id, jsonKey, stage, versionId] = SECRET.exec(key) ?? [];
    if (!id || (stage && versionId))
      throw new Error(
        `Write ${quote(key)} as SECRET:SecretString:KEY:STAGE:VERSION, with a stage or a version at most.`,
      );
    const text = this.secrets.read(id, stage || versionId || undefined)?.SecretString;
    if (text === undefined) throw new Error(`Secrets Manager does not hold ${quote(key)}. ${howToGive('secrets', id)}`);
    if (!jsonKey) return text;
    const fields = tryParseJson(text);
    if (isObject(fields) && Object.hasOwn(fields, jsonKey)) return String(fields[jsonKey]);
    throw new Error(`The secret ${quote(id)} is not a JSON object with the key ${quote(jsonKey)}.`);
  }
}

function howToGive(option: keyof SuppliedValues, name: string): string {
  return `Give it as deploy(stack, { ${option}: { '${name}': VALUE } }), or to dev as --${option} ${name}=VALUE.`;
}
