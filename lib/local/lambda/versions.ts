// Versions, aliases and layers. A version or an alias is another name for the function as it was last deployed.

import { arnOf } from '../account';
import type { Provider } from '../service';
import type { Code, CodeStore } from './code';
import type { Functions } from './functions';

export function versions(functions: Functions, code: CodeStore) {
  /** Directories, by ARN. */
  const layers = new Map<string, string>();
  const latest = new Map<string, number>();

  function nextVersion(arn: string): number {
    const number = (latest.get(arn) ?? 0) + 1;
    latest.set(arn, number);
    return number;
  }

  const version: Provider<{ FunctionName: string }> = {
    replacedOn: ['FunctionName'],
    create({ FunctionName }) {
      const { arn } = functions.find(FunctionName);
      const Version = String(nextVersion(arn));
      return { ref: `${arn}:${Version}`, attributes: { Version, FunctionArn: `${arn}:${Version}` } };
    },
  };

  const alias: Provider<{ FunctionName: string; Name: string }> = {
    replacedOn: ['FunctionName', 'Name'],
    create({ FunctionName, Name }) {
      const ref = `${functions.find(FunctionName).arn}:${Name}`;
      return { ref, attributes: { AliasArn: ref } };
    },
  };

  const layer: Provider<{ LayerName?: string; Content: Code }> = {
    replacedOn: ['LayerName', 'Content'],
    create({ LayerName, Content }, context) {
      const arn = arnOf('lambda', `layer:${LayerName ?? context.logicalId}`);
      const ref = `${arn}:${nextVersion(arn)}`;
      layers.set(ref, code.unpack(Content, context));
      return { ref, attributes: { LayerVersionArn: ref } };
    },
  };

  const resources = {
    'AWS::Lambda::Version': version,
    'AWS::Lambda::Alias': alias,
    'AWS::Lambda::LayerVersion': layer,
  };
  return { layers, resources };
}
