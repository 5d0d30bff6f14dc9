// `--parameters`, as `cdk deploy` takes it.

import type { CloudArtifact, CloudFormationStackArtifact } from 'aws-cdk-lib/cx-api';
import { InvalidArgumentError } from 'commander';
import type { Parameters, Template } from '../../local/cloudformation/assembly';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';

export function addParameter(text: string, earlier: Parameters = {}): Parameters {
  const [, name, value = ''] = /^([^=\s]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Write NAME=VALUE.');
  return { ...earlier, [name]: value };
}

export function checkParameters(stacks: readonly CloudArtifact[], given: Parameters): void {
  const declared = stacks.flatMap(declaredBy);
  const names = [...new Set(declared.map(([name]) => name))];
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown) throw new Error(`No stack has the parameter ${quote(unknown)}. ${suggestion(unknown, names)}`);
  const missing = declared.filter(([name, { Default }]) => (given[name] ?? Default) === undefined);
  const flags = new Set(missing.map(([name]) => `--parameters ${name}=VALUE`));
  if (flags.size > 0) throw new Error(`The app has parameters with no default. Add ${[...flags].join(' ')}.`);
}

/** Those of the stack and of the stacks that it depends on, which are deployed with it. */
export function parametersFor(stack: CloudArtifact, given: Parameters): Parameters {
  const needed = new Set([stack]);
  for (const each of needed) for (const dependency of each.dependencies) needed.add(dependency);
  const names = [...needed].flatMap(declaredBy).map(([name]) => name);
  return Object.fromEntries(Object.entries(given).filter(([name]) => names.includes(name)));
}

function declaredBy(artifact: CloudArtifact) {
  const template: Template = (artifact as Partial<CloudFormationStackArtifact>).template ?? {};
  return Object.entries(template.Parameters ?? {});
}
