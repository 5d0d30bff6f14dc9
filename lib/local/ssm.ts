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

export function ssm({ access }: ServiceContext): Service {
  /** By ARN, oldest version first. */
  const histories = new Map<string, Version[]>();

  function read(name: string, call: Call): Version[] | undefined {
    const arn = parameterArn(name);
    access.check(call.caller, `ssm:${call.action}`, { arn });
    return histories.get(arn);
  }

  const actions: Actions = {
    GetParameters({ Names = [] }: Ssm.GetParametersRequest, call) {
      integerIn('the number of Names', Names.length, 1, 10, INVALID);
      const found = Names.map((name) => read(name, call)?.at(-1));
      return {
        Parameters: found.flatMap((version) => (version ? { ...version, ARN: parameterArn(version.Name ?? '') } : [])),
        InvalidParameters: Names.filter((_name, index) => !found[index]),
      };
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
      const update = ({ Type, Value, Tier = 'Standard' }: ParameterProperties) => {
        const bytes = Buffer.byteLength(Value);
        integerIn(`the size of a ${Tier} parameter`, bytes, 1, Tier === 'Standard' ? 4096 : 8192, INVALID);
        Object.assign(attributes, { Type, Value });
        const last = history.at(-1);
        if (last?.Value === Value) return;
        const tier = Tier === 'Advanced' || bytes > 4096 ? 'Advanced' : 'Standard';
        history.push({
          Name,
          Type,
          Value,
          Tier: tier,
          Version: (last?.Version ?? 0) + 1,
          LastModifiedDate: Date.now() / 1000,
        });
        if (history.length > MAX_VERSIONS) history.shift();
      };
      update(properties);
      histories.set(arn, history);
      return { ref: Name, attributes, update, remove: () => histories.delete(arn) };
    },
  };

  return {
    api: { name: 'ssm', protocol: jsonProtocol({ AccessDenied: 'AccessDeniedException' }), actions },
    resources: { 'AWS::SSM::Parameter': parameter },
  };
}
