// Where `audit` and `import` get subscriptions: from templates, or from a live topic.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Subscriptions } from '../../analysis/audit/subscriptions';
import { isNestedStack, type Json, object, type TemplateStack } from '../../analysis/audit/template';
import { subscriptionsIn } from '../../analysis/audit/template-subscriptions';
import { readAssembly, readAssets, readDocument } from '../../aws/cloud-assembly';
import type { AwsOptions } from '../../operations/connection/aws';
import { quote } from '../../util/text';
import { throwIfDenied } from './offline';

export type SourceOptions = AwsOptions & { readonly topic?: string };

type TopicReader = Pick<typeof import('../../operations/deployed/topic-subscriptions'), 'topicSubscriptions'>;

export const SOURCE_HELP = 'a CloudFormation or SAM template in JSON or YAML, or a cdk.out folder';

const MAX_STACKS = 2000;

const WHAT = 'Give a CloudFormation template, or the cdk.out folder that cdk synth writes.';

export async function readSource(path: string | undefined, options: SourceOptions): Promise<Subscriptions> {
  if (path !== undefined) return subscriptionsIn(readTemplates(path));
  if (options.topic === undefined) throw new Error('Give a template, a cdk.out folder, or --topic ARN.');
  // Loaded here, as reading a template needs no SDK.
  const { connect }: typeof import('../../operations/connection/aws') = require('../../operations/connection/aws');
  const { topicSubscriptions }: TopicReader = require('../../operations/deployed/topic-subscriptions');
  return topicSubscriptions(connect(options), options.topic);
}

/** One file of JSON or YAML, or all the stacks that `cdk synth` wrote to a folder. */
function readTemplates(path: string): TemplateStack[] {
  try {
    return readStacks(path);
  } catch (error) {
    throwIfDenied(error);
    throw error;
  }
}

function readStacks(path: string): TemplateStack[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`There is no file or folder ${quote(path)}. ${WHAT}`);
  const stacks: TemplateStack[] = [];

  const addStack = (file: string, name: string, parent?: TemplateStack['parent']): void => {
    if (stacks.length === MAX_STACKS) throw new Error(`${path} has over ${MAX_STACKS} stacks. Audit them in parts.`);
    // By its name first, as the framework's variables are not always valid YAML.
    if (/^serverless\.(ya?ml|[cm]?[jt]s)$/.test(basename(file)) && !/^Resources:/m.test(readFileSync(file, 'utf8')))
      throw serverlessError(file);
    const template = readDocument(file);
    if (template.Resources === undefined && template.service && template.provider) throw serverlessError(file);
    if (template.Resources === undefined && !stats.isDirectory()) throw new Error(`${file} has no Resources. ${WHAT}`);
    const stack = { name, template, parent };
    stacks.push(stack);
    for (const [id, resource] of Object.entries(object(template.Resources))) {
      const nested = nestedFile(file, object(resource));
      if (nested) addStack(nested, name ? `${name}/${id}` : id, [stack, id]);
    }
  };

  if (!stats.isDirectory()) addStack(path, '');
  else if (!existsSync(join(path, 'manifest.json')) && existsSync(join(path, 'serverless.yml'))) {
    throw serverlessError(path);
  } else {
    for (const { id, name, templateFile } of readAssembly(path)) {
      addStack(templateFile, stacks.some((stack) => stack.name === name) ? id : name);
    }
  }
  if (stacks.length === 0) throw new Error(`${path} holds no stack. ${WHAT}`);
  return stacks;
}

function serverlessError(path: string): Error {
  return new Error(
    `${path} is a Serverless Framework service, not a template. Run "serverless package", and give .serverless/cloudformation-template-update-stack.json.`,
  );
}

/** The CDK records a nested stack's file in its metadata, and names it in the stack's assets. Others give a path. */
function nestedFile(file: string, resource: Json): string | undefined {
  if (!isNestedStack(resource)) return undefined;
  const { Metadata, Properties } = resource;
  const { TemplateURL, Location } = object(Properties);
  const key = /[0-9a-f]{64}\.json/.exec(JSON.stringify(TemplateURL) ?? '')?.[0];
  const asset = key && [...readAssets(file)].find(([name]) => name.endsWith(key))?.[1];
  const local = (path: unknown) => (typeof path === 'string' ? join(dirname(file), path) : []);
  return [local(object(Metadata)['aws:asset:path']), asset ?? [], local(TemplateURL), local(Location)]
    .flat()
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}
