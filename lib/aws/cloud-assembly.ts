// Reads a cloud assembly: the folder of templates and assets that `cdk synth` writes.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isNestedStack, type Json, object, resourcesOf, type TemplateStack } from '../analysis/audit/template';
import { keyOf } from '../analysis/diff/stack/resources';
import { parseJson } from '../util/parse-json';
import { messageOf, quote } from '../util/text';
import { parseTemplateYaml } from './template-yaml';

export interface AssemblyStack {
  readonly id: string;
  readonly name: string;
  readonly templateFile: string;
  /** Such as `aws://ACCOUNT/REGION`. */
  readonly environment: unknown;
  /** Ids of stacks and other artifacts. */
  readonly dependencies: readonly unknown[];
}

/** CloudFormation takes 1 MB. */
const MAX_BYTES = 8 * 1024 * 1024;

/** The stacks in the manifest, those of stages too. The folder may also hold templates that the app has dropped. */
export function readAssembly(folder: string, visited = new Set<string>()): AssemblyStack[] {
  if (visited.has(resolve(folder))) return [];
  visited.add(resolve(folder));
  const manifest = join(folder, 'manifest.json');
  if (!existsSync(manifest)) throw new Error(`${folder} has no manifest.json. Give the folder that cdk synth writes.`);
  return Object.entries(object(readDocument(manifest).artifacts)).flatMap(([id, artifact]) => {
    const { type, properties, environment, dependencies = [] } = object(artifact);
    const { templateFile, stackName, directoryName } = object(properties);
    if (type === 'cdk:cloud-assembly') return readAssembly(join(folder, String(directoryName)), visited);
    if (type !== 'aws:cloudformation:stack') return [];
    const file = join(folder, String(templateFile));
    return { id, name: String(stackName ?? id), templateFile: file, environment, dependencies: [dependencies].flat() };
  });
}

/** By its id in the assembly, or else by its name. */
export function findStack(folder: string, wanted: string): AssemblyStack {
  const all = readAssembly(folder);
  const byId = all.filter(({ id }) => id === wanted);
  const [found, ...others] = byId.length > 0 ? byId : all.filter(({ name }) => name === wanted);
  if (!found)
    throw new Error(`${folder} has no stack ${quote(wanted)}. It has: ${all.map(({ name }) => name).join(', ')}.`);
  if (others.length === 0) return found;
  const ids = [found, ...others].map(({ id }) => id).join(', ');
  throw new Error(`${folder} has several stacks named ${quote(wanted)}. Give the id of one: ${ids}.`);
}

/** What the app has fixed of it. */
export function environmentOf({ environment }: AssemblyStack): { account?: string; region?: string } {
  const [, account, region] = /^aws:\/\/(?:(\d+)|[^/]*)\/(?:unknown-region|(.+))$/.exec(String(environment)) ?? [];
  return { account, region };
}

/** A stack's template and those nested in it, parents first. `unread` has the keys of those that are not its assets. */
export function readWithNested(templateFile: string): { stacks: TemplateStack[]; unread: string[] } {
  const assets = [...readAssets(templateFile)];
  const stacks: TemplateStack[] = [{ name: '', template: readDocument(templateFile) }];
  const unread: string[] = [];
  for (const stack of stacks) {
    for (const [id, { Properties }] of resourcesOf(stack).filter(([, resource]) => isNestedStack(resource))) {
      const url = JSON.stringify(object(Properties).TemplateURL) ?? '';
      const [, file] = assets.find(([key]) => url.includes(`/${key}"`)) ?? [];
      if (file) stacks.push({ name: keyOf(stack, id), template: readDocument(file), parent: [stack, id] });
      else unread.push(keyOf(stack, id));
    }
  }
  return { stacks, unread };
}

/** The paths of a stack's file assets, by S3 key. */
export function readAssets(templateFile: string): Map<string, string> {
  const manifest = templateFile.replace(/\.template\.json$/, '.assets.json');
  const assets = new Map<string, string>();
  if (manifest === templateFile || !existsSync(manifest)) return assets;
  for (const { source, destinations } of Object.values(object(readDocument(manifest).files)).map(object)) {
    const path = resolve(dirname(manifest), String(object(source).path));
    for (const { objectKey } of Object.values(object(destinations)).map(object)) assets.set(String(objectKey), path);
  }
  return assets;
}

/** Reads JSON, or CloudFormation's YAML. */
export function readDocument(file: string): Json {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new Error(`There is no file ${quote(file)}. Run cdk synth again.`);
  if (stats.size > MAX_BYTES)
    throw new Error(`${file} is over 8 MiB, which no template is. Give a CloudFormation template.`);
  const bytes = readFileSync(file);
  const json = /\.json$/i.test(file);
  try {
    // The decoder drops a byte order mark. YAML also reads JSON, but far more slowly.
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return object(json ? parseJson(text) : parseTemplateYaml(text));
  } catch (cause) {
    const problem = `${json ? 'JSON' : 'YAML'} (${messageOf(cause).replace(/\s+/g, ' ').slice(0, 200)})`;
    throw new Error(`${file} cannot be read as ${problem}. Correct it, and save it as UTF-8.`, { cause });
  }
}
