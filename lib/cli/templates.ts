// Reads CloudFormation templates: one file of JSON or YAML, or all the stacks that `cdk synth` wrote to a folder.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isMap, isScalar, isSeq, Pair, parseDocument, visit, YAMLMap } from 'yaml';
import { object, type TemplateStack } from '../analysis/audit/template-subscriptions';
import { quote } from '../util/text';
import { oneLine, throwIfDenied } from './offline';

/** CloudFormation takes 1 MB. */
const MAX_BYTES = 8 * 1024 * 1024;
const MAX_STACKS = 2000;
const WHAT = 'Give a CloudFormation template, or the cdk.out folder that cdk synth writes.';

export function readTemplates(path: string): TemplateStack[] {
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
  const folders = new Set<string>();

  const addStack = (file: string, name: string, parent?: TemplateStack['parent']): void => {
    if (stacks.length === MAX_STACKS) throw new Error(`${path} has over ${MAX_STACKS} stacks. Audit them in parts.`);
    const template = readDocument(file);
    if (template.Resources === undefined && !stats.isDirectory()) throw new Error(`${file} has no Resources. ${WHAT}`);
    const stack = { name, template, parent };
    stacks.push(stack);
    for (const [id, resource] of Object.entries(object(template.Resources))) {
      const nested = nestedFile(file, object(resource));
      if (nested) addStack(nested, name ? `${name}/${id}` : id, [stack, id]);
    }
  };
  // By the manifest, as the folder also keeps the templates of stacks that the app no longer has.
  const addAssembly = (folder: string): void => {
    if (folders.has(resolve(folder))) return;
    folders.add(resolve(folder));
    const manifest = join(folder, 'manifest.json');
    if (!existsSync(manifest)) throw new Error(`${folder} has no manifest.json. ${WHAT}`);
    for (const [id, artifact] of Object.entries(object(readDocument(manifest).artifacts))) {
      const { type, properties } = object(artifact);
      const { templateFile, stackName, directoryName } = object(properties);
      if (type === 'cdk:cloud-assembly') addAssembly(join(folder, String(directoryName)));
      if (type !== 'aws:cloudformation:stack') continue;
      const name = String(stackName ?? id);
      addStack(join(folder, String(templateFile)), stacks.some((stack) => stack.name === name) ? id : name);
    }
  };

  if (stats.isDirectory()) addAssembly(path);
  else addStack(path, '');
  if (stacks.length === 0) throw new Error(`${path} holds no stack. ${WHAT}`);
  return stacks;
}

/** The CDK records a nested stack's file in its metadata, and names it in the stack's assets. Others give a path. */
function nestedFile(
  file: string,
  { Type, Metadata, Properties }: Readonly<Record<string, unknown>>,
): string | undefined {
  if (Type !== 'AWS::CloudFormation::Stack' && Type !== 'AWS::Serverless::Application') return undefined;
  const { TemplateURL, Location } = object(Properties);
  const assets = join(dirname(file), basename(file).replace(/\.template\.json$/, '.assets.json'));
  const hash = /([0-9a-f]{64})\.json/.exec(JSON.stringify(TemplateURL) ?? '')?.[1];
  const asset = hash && existsSync(assets) ? object(object(readDocument(assets).files)[hash]).source : undefined;
  return [object(Metadata)['aws:asset:path'], object(asset).path, TemplateURL, Location]
    .flatMap((path) => (typeof path === 'string' ? join(dirname(file), path) : []))
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

function readDocument(file: string): Readonly<Record<string, unknown>> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new Error(`There is no file ${quote(file)}. Run cdk synth again.`);
  if (stats.size > MAX_BYTES) throw new Error(`${file} is over 8 MiB, which no template is. ${WHAT}`);
  const bytes = readFileSync(file);
  const json = /\.json$/i.test(file);
  try {
    // The decoder drops a byte order mark. YAML also reads JSON, but far more slowly.
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return object(json ? JSON.parse(text) : parseYaml(text));
  } catch (cause) {
    throw new Error(
      `${file} cannot be read as ${json ? 'JSON' : 'YAML'} (${oneLine(cause)}). Correct it, and save it as UTF-8.`,
      { cause },
    );
  }
}

/** `!Ref x` becomes `{ Ref: x }`, and `!Sub x` becomes `{ "Fn::Sub": x }`. */
function parseYaml(text: string): unknown {
  const document = parseDocument(text, { merge: true, logLevel: 'error' });
  if (document.errors[0]) throw new Error(document.errors[0].message.split(':\n')[0]);
  visit(document, (_, node) => {
    if (!(isScalar(node) || isMap(node) || isSeq(node)) || !node.tag?.startsWith('!')) return undefined;
    const call = new YAMLMap();
    call.items.push(new Pair(node.tag === '!Ref' ? 'Ref' : `Fn::${node.tag.slice(1)}`, node));
    [call.anchor, node.anchor, node.tag] = [node.anchor, undefined, undefined];
    return call;
  });
  return document.toJS();
}
