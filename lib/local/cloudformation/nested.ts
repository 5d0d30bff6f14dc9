// AWS::CloudFormation::Stack, whose template is an asset of its parent.

import { readDocument } from '../../aws/cloud-assembly';
import { unsupported } from '../account';
import type { Provider, ResourceContext } from '../service';
import { type Parameters, parametersOf, type Template } from './assembly';
import { stackId } from './expressions';
import { DeployStopped } from './resources';
import type { Stacks } from './stacks';

interface NestedStackProperties {
  readonly TemplateURL: string;
  readonly Parameters?: Parameters;
}

export function nestedStack(stacks: Stacks): Provider<NestedStackProperties> {
  /** By URL. A rollback needs a template whose folder may be gone. */
  const templates = new Map<string, Template>();

  function templateAt(url: string, { assets }: ResourceContext): Template {
    const [, file] = [...assets].find(([key]) => url.endsWith(`/${key}`)) ?? [];
    const template = templates.get(url) ?? (file && readDocument(file));
    if (!template) throw unsupported(`a nested template that is not an asset of the stack (${url})`);
    templates.set(url, template);
    return template;
  }

  return {
    async create(properties, context) {
      const name = context.generateName(128);
      const resource = { ref: stackId(name), attributes: {}, update, remove: () => stacks.remove(name) };
      async function update({ TemplateURL, Parameters = {} }: NestedStackProperties, parent: ResourceContext) {
        const template = templateAt(TemplateURL, parent);
        const parameters = parametersOf(name, template, Parameters);
        const artifact = { name, parent: parent.stackName, template, parameters, assets: parent.assets };
        const { outputs } = await stacks.deploy(artifact).catch((error) => {
          if (error instanceof DeployStopped) error.nested = resource;
          throw error;
        });
        resource.attributes = Object.fromEntries(
          Object.entries(outputs).map(([key, value]) => [`Outputs.${key}`, value]),
        );
      }
      await update(properties, context);
      return resource;
    },
  };
}
