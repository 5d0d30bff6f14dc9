import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ArtifactType } from 'aws-cdk-lib/cloud-assembly-schema';
import { CloudAssemblyBuilder } from 'aws-cdk-lib/cx-api';
import { MANIFEST_OUTPUT } from '../../formats/directory';
import { ACCOUNT, REGION } from '../../local/account';
import type { Parameters } from '../../local/cloudformation/assembly';
import type { Runtime } from '../../local/runtime';
import { LOCAL_STACK } from '../../operations/deployed/local-stack';
import { annotationsOf, synth, withOutdir } from './assembly';
import { checkParameters, parametersFor } from './parameters';
import { type Deployment, type DevRouter, readRouters } from './routers';

/** Runs the user's CDK app, and deploys each of its stacks on the runtime. */
export function deployApp(runtime: Runtime, command: string, parameters: Parameters = {}): Promise<Deployment> {
  return withOutdir(async (outdir) => {
    const assembly = await synth(command, outdir, runtime.endpoint);
    const names = assembly.stacksRecursively.map(({ stackName }) => stackName);
    const repeated = names.find((name, at) => names.indexOf(name) < at);
    if (repeated)
      throw new Error(
        `The app has two stacks named ${repeated}, and here all share one account. Let it make only one.`,
      );
    checkParameters(assembly.stacksRecursively, parameters);
    for (const stack of assembly.stacksRecursively)
      await runtime.deploy(outdir, stack.id, parametersFor(stack, parameters));
    const routers = await readRouters(runtime, outdir);
    if (!names.includes(LOCAL_STACK)) await deployIndex(runtime, routers);
    const warnings = [
      ...annotationsOf(assembly, 'warning'),
      ...(assembly.manifest.missing ?? []).map(
        ({ key }) => `The lookup ${key} is not in cdk.context.json, so it got a dummy value.`,
      ),
      ...(routers.length === 0 ? ['The app has no ContentRouter.'] : []),
    ];
    return { routers, warnings };
  });
}

/** The stack that the other commands read by default. It only lists the routers, so that they need no `--stack`. */
function deployIndex(runtime: Runtime, routers: readonly DevRouter[]): Promise<unknown> {
  const outputs = routers.map(({ manifest }, at) => [
    `Router${at}${MANIFEST_OUTPUT}`,
    { Value: JSON.stringify(manifest) },
  ]);
  return withOutdir((outdir) => {
    const templateFile = `${LOCAL_STACK}.template.json`;
    writeFileSync(join(outdir, templateFile), JSON.stringify({ Outputs: Object.fromEntries(outputs) }));
    const builder = new CloudAssemblyBuilder(outdir);
    builder.addArtifact(LOCAL_STACK, {
      type: ArtifactType.AWS_CLOUDFORMATION_STACK,
      environment: `aws://${ACCOUNT}/${REGION}`,
      properties: { templateFile },
    });
    builder.buildAssembly();
    return runtime.deploy(outdir, LOCAL_STACK);
  });
}
