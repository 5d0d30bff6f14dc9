// What deploying a synthesized stack would do to the one that is deployed.

import type { TemplateStack } from '../../analysis/audit/template';
import { code } from '../../analysis/diff/markdown';
import { type Departure, leavingQueues, notesOnUpdate } from '../../analysis/diff/stack/effects';
import { describeObstacles, findObstacles, type Obstacle, topicsToList } from '../../analysis/diff/stack/obstacles';
import { deployedNames, StackResources } from '../../analysis/diff/stack/resources';
import { stepsFor } from '../../analysis/diff/stack/steps';
import { StackUpdate } from '../../analysis/diff/stack/update';
import { regionOf } from '../../aws/addresses';
import { type AssemblyStack, environmentOf, readAssets, readWithNested } from '../../aws/cloud-assembly';
import { isDenial } from '../../aws/errors';
import { type ListedSubscription, listSubscriptions } from '../../aws/subscriptions';
import { MANIFEST_VERSION } from '../../formats/directory';
import { quote } from '../../util/text';
import type { Aws } from '../connection/aws';
import { type DeployedStack, readDeployedStack } from './deployed-stack';
import { type DiffOptions, diffRouters, type TableDifference } from './tables';
import { routersIn } from './template-routers';

export interface StackDifference {
  readonly stack: string;
  readonly oneDeploy: boolean;
  readonly obstacles: readonly Obstacle[];
  /** In Markdown, as are the notes. */
  readonly steps: readonly string[];
  readonly queuesLeaving: readonly Departure[];
  /** Those that stay, and whose tables could be compared. */
  readonly routers: readonly (TableDifference & { readonly router: string })[];
  readonly notes: readonly string[];
}

const UNWATCHED =
  'A queue that leaves in the deploy which upgrades sns-router is not known as retired, and has no alarm. Upgrade first, with the same destinations.';

export async function diffStack(aws: Aws, synthesized: AssemblyStack, options: DiffOptions): Promise<StackDifference> {
  const templates = readWithNested(synthesized.templateFile);
  const deployed = await readDeployedStack(aws, synthesized.name);
  const values = valuesOf(aws, synthesized, deployed);
  const versionOf = (stacks: readonly TemplateStack[]) => {
    const resources = new StackResources(stacks, values);
    return { resources, routers: routersIn(resources) };
  };
  // A nested stack whose template is not in the folder would pass for one that is emptied.
  const isKnown = ({ name }: TemplateStack): boolean =>
    !templates.unread.some((key) => `${name}/`.startsWith(`${key}/`));
  const [before, after] = [versionOf(deployed.stacks.filter(isKnown)), versionOf(templates.stacks)];
  const update = new StackUpdate(before, after, deployed.physicalIds);
  const queuesLeaving = leavingQueues(update);
  const isUpgrade = [...deployed.manifests.values()].some(({ v }) => v < MANIFEST_VERSION);
  const notes = [
    ...statusNotes(deployed),
    ...notesOnUpdate(update),
    ...(isUpgrade && queuesLeaving.length > 0 ? [UNWATCHED] : []),
    ...templates.unread.map(
      (key) => `The nested stack ${code(key)} was not compared: its template is not in the folder.`,
    ),
  ];

  const assets = readAssets(synthesized.templateFile);
  const routers: (TableDifference & { router: string })[] = [];
  const lossless = new Set<string>();
  for (const now of after.routers) {
    const old = before.routers.find(({ key }) => key === now.key);
    if (!old) continue;
    const tables = await diffRouters(aws, deployed.manifests.get(now.key), [old, now], assets, options);
    if (typeof tables === 'string') {
      notes.push(`The tables of ${code(now.name)} were not compared, so give \`diff\` their files: ${code(tables)}`);
      continue;
    }
    if (options.traffic && !tables.traffic)
      notes.push(`${code(now.name)} has no archive, so its traffic is not known.`);
    routers.push({ router: now.name, ...tables });
    if (tables.difference.lostWithoutNet.length === 0) lossless.add(now.key);
  }

  const listings = new Map<string, ListedSubscription[]>();
  for (const topic of topicsToList(update)) {
    const listed = await listIfAllowed(aws, topic);
    if (listed) listings.set(topic, listed);
    else notes.push(`You may not list ${code(topic)}, so a subscription that is deleted or in the way was not seen.`);
  }

  const findings = findObstacles(update, listings, lossless);
  return {
    stack: synthesized.name,
    oneDeploy: findings.length === 0,
    obstacles: describeObstacles(findings, options.max),
    steps: stepsFor(update, findings),
    queuesLeaving,
    routers,
    notes,
  };
}

/** What the deployed stack shows of the values that a template leaves to the deploy. */
function valuesOf(aws: Aws, synthesized: AssemblyStack, deployed: DeployedStack): Map<string, string> {
  const [, partition = '', , region = '', account = ''] = (deployed.description.StackId ?? '').split(':');
  const wanted = environmentOf(synthesized);
  if (!aws.endpoint && ((wanted.account ?? account) !== account || (wanted.region ?? region) !== region)) {
    throw new Error(
      `The app deploys ${quote(synthesized.name)} to ${quote(synthesized.environment)}, and the stack that was found is in ${account}/${region}. Check --profile and --region.`,
    );
  }
  return new Map([
    ['AWS::Partition', partition],
    ['AWS::Region', region],
    ['AWS::AccountId', account],
    ['AWS::StackName', synthesized.name],
    ...deployedNames(deployed.stacks, deployed.physicalIds),
  ]);
}

function statusNotes({ description: { StackName, StackStatus } }: DeployedStack): string[] {
  if (StackStatus === 'UPDATE_ROLLBACK_FAILED') {
    throw new Error(
      `The stack ${quote(StackName)} is ${StackStatus}, and takes no deploy. Run aws cloudformation continue-update-rollback, with --resources-to-skip for each subscription that failed.`,
    );
  }
  if (!StackStatus || StackStatus.endsWith('_COMPLETE')) return [];
  return [`The stack is ${code(StackStatus)}, so its resources may not be as in the template that was compared.`];
}

/** A topic that the deploy has yet to create has no subscriptions. */
async function listIfAllowed(aws: Aws, topic: string): Promise<ListedSubscription[] | undefined> {
  try {
    return await listSubscriptions(aws.sns(regionOf(topic)), topic);
  } catch (error) {
    if ((error as Error).name.startsWith('NotFound')) return [];
    if (isDenial(error)) return undefined;
    throw error;
  }
}
