import type * as Ssm from '@aws-sdk/client-ssm';
import { quote } from '../util/text';
import { AwsError, arnOf, integerIn, page } from './account';
import { jsonProtocol } from './http/protocols';
import type { Actions, Call, Provider, Service, ServiceContext } from './service';

interface ParameterProperties {
  readonly Name?: string;
  readonly Type: string;
  readonly Value: string;
  readonly Tier?: string;
}

interface Version extends ParameterProperties {
  readonly Version: number;
  readonly LastModifiedDate: number;
}

const MAX_VERSIONS = 100;
const INVALID = 'ValidationException';

function parameterArn(name: string): string {
  return name.startsWith('arn:') ? name : arnOf('ssm', `parameter/${name.replace(/^\//, '')}`);
}

function addVersion(
  history: Version[],
  Name: string,
  { Type, Value, Tier = 'Standard' }: ParameterProperties,
): Version {
  const bytes = Buffer.byteLength(Value);
  integerIn(`the size of a ${Tier} parameter`, bytes, 1, Tier === 'Standard' ? 4096 : 8192, INVALID);
  const version = {
    Name,
    Type,
    Value,
    Tier: Tier === 'Advanced' || bytes > 4096 ? 'Advanced' : 'Standard',
    Version: (history.at(-1)?.Version ?? 0) + 1,
    LastModifiedDate: Date.now() / 1000,
  };
  if (history.push(version) > MAX_VERSIONS) history.shift();
  return version;
}

export interface SsmService extends Service {
  /** Gives the parameter this value, and makes it stand for every version that the parameter lacks. */
  supply(name: string, value: string): void;
  read(nameOrArn: string, version?: number): Pick<Version, 'Type' | 'Value'> | undefined;
}

export function ssm({ access }: ServiceContext): SsmService {
  /** By ARN, oldest version first. */
  const histories = new Map<string, Version[]>();
  const supplied = new Set<string>();

  function read(name: string, call: Call): Version[] | undefined {
    const arn = parameterArn(name);
    access.check(call.caller, `ssm:${call.action}`, { arn });
    return histories.get(arn);
  }

  /** `NAME` or `NAME:VERSION`. */
  function select(selected: string, call: Call) {
    const [, name = selected, Selector] = /^(.*)(:\d+)$/.exec(selected) ?? [];
    const history = read(name, call);
    const version = Selector ? history?.find(({ Version }) => `:${Version}` === Selector) : history?.at(-1);
    return version && { ...version, Selector, ARN: parameterArn(name) };
  }

  const actions: Actions = {
    GetParameter({ Name = '' }: Ssm.GetParameterRequest, call) {
      const Parameter = select(Name, call);
      if (!Parameter) throw new AwsError('ParameterNotFound', `The parameter ${quote(Name)} does not exist.`);
      return { Parameter };
    },

    GetParameters({ Names = [] }: Ssm.GetParametersRequest, call) {
      integerIn('the number of Names', Names.length, 1, 10, INVALID);
      const found = Names.map((selected) => select(selected, call));
      return { Parameters: found.filter(Boolean), InvalidParameters: Names.filter((_name, index) => !found[index]) };
    },

    GetParametersByPath({ Path = '', Recursive, MaxResults = 10, NextToken }: Ssm.GetParametersByPathRequest, call) {
      if (!Path.startsWith('/')) throw new AwsError(INVALID, `The path ${quote(Path)} must start with "/".`);
      const prefix = Path.replace(/\/?$/, '/');
      read(prefix.slice(0, -1), call);
      const below = [...histories.values()]
        .map((history) => history.at(-1) as Version)
        .filter(({ Name = '' }) => Name.startsWith(prefix) && (Recursive || !Name.includes('/', prefix.length)));
      const size = integerIn('MaxResults', MaxResults, 1, 10, INVALID);
      const { items, next } = page(below, ({ Name = '' }) => Name, size, NextToken);
      return { Parameters: items.map((item) => ({ ...item, ARN: parameterArn(item.Name ?? '') })), NextToken: next };
    },

    DeleteParameter({ Name = '' }: Ssm.DeleteParameterRequest, call) {
      if (!read(Name, call)) throw new AwsError('ParameterNotFound', `The parameter ${quote(Name)} does not exist.`);
      histories.delete(parameterArn(Name));
      return {};
    },

    PutParameter({ Name = '', Value = '', Type, Tier, Overwrite }: Ssm.PutParameterRequest, call) {
      const history = read(Name, call) ?? [];
      const last = history.at(-1);
      if (last && !Overwrite)
        throw new AwsError('ParameterAlreadyExists', `The parameter ${quote(Name)} already exists.`);
      const type = Type ?? last?.Type;
      if (!Name || !type) throw new AwsError(INVALID, 'A new parameter needs a Name and a Type.');
      const added = addVersion(history, Name, { Type: type, Value, Tier: Tier ?? last?.Tier ?? 'Standard' });
      histories.set(parameterArn(Name), history);
      return { Version: added.Version, Tier: added.Tier };
    },

    GetParameterHistory({ Name = '', MaxResults = 10, NextToken }: Ssm.GetParameterHistoryRequest, call) {
      const history = read(Name, call);
      if (!history) throw new AwsError('ParameterNotFound', `The parameter ${quote(Name)} does not exist.`);
      const size = integerIn('MaxResults', MaxResults, 1, 50, INVALID);
      const { items, next } = page(history, ({ Version }) => String(Version).padStart(12, '0'), size, NextToken);
      return { Parameters: items, NextToken: next };
    },
  };

  const parameter: Provider<ParameterProperties> = {
    replacedOn: ['Name'],
    create(properties, context) {
      const Name = properties.Name ?? `CFN-${context.generateName(200)}`;
      const arn = parameterArn(Name);
      if (histories.has(arn)) throw new Error(`The parameter ${quote(Name)} already exists.`);
      const history: Version[] = [];
      const attributes = { Arn: arn, Type: '', Value: '' };
      const update = (next: ParameterProperties) => {
        if (history.at(-1)?.Value !== next.Value) addVersion(history, Name, next);
        Object.assign(attributes, { Type: next.Type, Value: next.Value });
      };
      update(properties);
      histories.set(arn, history);
      return { ref: Name, attributes, update, remove: () => histories.delete(arn) };
    },
  };

  return {
    api: { name: 'ssm', protocol: jsonProtocol({ AccessDenied: 'AccessDeniedException' }), actions },
    resources: { 'AWS::SSM::Parameter': parameter },
    supply(name, Value) {
      const arn = parameterArn(name);
      const history = histories.get(arn) ?? [];
      if (history.at(-1)?.Value !== Value) addVersion(history, name, { Type: 'String', Value });
      histories.set(arn, history);
      supplied.add(arn);
    },
    read(name, version) {
      const arn = parameterArn(name);
      const history = histories.get(arn) ?? [];
      if (version === undefined) return history.at(-1);
      return history.find(({ Version }) => Version === version) ?? (supplied.has(arn) ? history.at(-1) : undefined);
    },
  };
}
