// Secrets Manager, as far as templates and functions read it. A secret has its current value and the one before.

import { randomBytes, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { quote } from '../util/text';
import { AwsError, arnOf, parseJsonInput } from './account';
import { jsonProtocol } from './http/protocols';
import type { Actions, Call, Provider, Service, ServiceContext } from './service';

interface SecretProperties {
  readonly Name?: string;
  readonly SecretString?: string;
  readonly GenerateSecretString?: {
    readonly PasswordLength?: number;
    readonly SecretStringTemplate?: string;
    readonly GenerateStringKey?: string;
  };
}

interface Input extends SecretProperties {
  readonly SecretId: string;
  readonly VersionStage?: string;
  readonly VersionId?: string;
}

interface Version {
  readonly VersionId: string;
  readonly SecretString: string;
}

export interface SecretsService extends Service {
  put(nameOrArn: string, value: string): unknown;
  read(nameOrArn: string, stageOrVersionId?: string): Version | undefined;
}

/** Only a change to one of these gives a deployed secret a new value. */
const VALUE_PROPERTIES = ['SecretString', 'GenerateSecretString'] as const;
const STAGES = ['AWSCURRENT', 'AWSPREVIOUS'];
/** AWS ends an ARN with six characters of its own. */
const SUFFIX = '-AbCdEf';

const secretArn = (name: string): string => arnOf('secretsmanager', `secret:${name}${SUFFIX}`);

export function secrets({ access }: ServiceContext): SecretsService {
  /** By name, newest first. */
  const versions = new Map<string, Version[]>();

  /** An ARN may leave out those six characters. */
  function nameOf(id: string): string {
    const name = id.replace(/^arn:.*?:secret:/, '');
    const shortened = name.replace(/-\w{6}$/, '');
    return name !== id && !versions.has(name) && versions.has(shortened) ? shortened : name;
  }

  function put(id: string, SecretString: string) {
    const [Name, VersionId] = [nameOf(id), randomUUID()];
    versions.set(Name, [{ VersionId, SecretString }, ...(versions.get(Name) ?? []).slice(0, 1)]);
    return { Name, ARN: secretArn(Name), VersionId };
  }

  function read(id: string, wanted = 'AWSCURRENT'): Version | undefined {
    return versions.get(nameOf(id))?.find(({ VersionId }, age) => wanted === VersionId || wanted === STAGES[age]);
  }

  function find({ SecretId, VersionId, VersionStage }: Input, { caller, action }: Call) {
    const Name = nameOf(SecretId);
    access.check(caller, `secretsmanager:${action}`, { arn: secretArn(Name) });
    const version = read(Name, VersionId ?? VersionStage);
    if (!version) throw new AwsError('ResourceNotFoundException', `The secret ${quote(SecretId)} has no such value.`);
    return { Name, ARN: secretArn(Name), ...version };
  }

  function checkIsNew(name: string): void {
    if (versions.has(name)) throw new AwsError('ResourceExistsException', `The secret ${quote(name)} already exists.`);
  }

  const actions: Actions = {
    GetSecretValue: find,
    PutSecretValue: (input: Input, call) => put(find(input, call).Name, input.SecretString ?? ''),
    CreateSecret({ Name = '', SecretString = '' }: Input, { caller }) {
      access.check(caller, 'secretsmanager:CreateSecret', { arn: secretArn(Name) });
      checkIsNew(Name);
      return put(Name, SecretString);
    },
  };

  const secret: Provider<SecretProperties> = {
    replacedOn: ['Name'],
    create(properties, context) {
      const name = properties.Name ?? context.generateName(128);
      checkIsNew(name);
      const store = (next: SecretProperties) => put(name, next.SecretString ?? generate(next));
      const { ARN } = store(properties);
      let applied = properties;
      const update = (next: SecretProperties) => {
        if (VALUE_PROPERTIES.some((key) => !isDeepStrictEqual(next[key], applied[key]))) store(next);
        applied = next;
      };
      return { ref: ARN, attributes: { Id: ARN }, update, remove: () => versions.delete(name) };
    },
  };

  return {
    api: { name: 'secretsmanager', protocol: jsonProtocol({ AccessDenied: 'AccessDeniedException' }), actions },
    resources: { 'AWS::SecretsManager::Secret': secret },
    put,
    read,
  };
}

function generate({ GenerateSecretString: settings = {} }: SecretProperties): string {
  const { PasswordLength = 32, SecretStringTemplate, GenerateStringKey } = settings;
  const password = randomBytes(PasswordLength).toString('hex').slice(0, PasswordLength);
  if (!GenerateStringKey) return password;
  const template = parseJsonInput<object>('SecretStringTemplate', SecretStringTemplate, 'InvalidParameterException');
  return JSON.stringify({ ...template, [GenerateStringKey]: password });
}
