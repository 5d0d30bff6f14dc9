// From CDK constructs to what the runtime made of them.

import type { App, Stack } from 'aws-cdk-lib';
import { checkCdkIsInstalled } from '../aws/cdk-peer';
import type { DeployedStack, Runtime } from '../local/runtime';
import type { Deployment } from './types';

type Resolver = Pick<DeployedStack, 'resolve'>;

/** Loaded late, so that a unit test with `sqsEvent` does not wait for it. */
function cdk(): typeof import('aws-cdk-lib') {
  return require('aws-cdk-lib');
}

export async function deploy(runtime: Runtime, stack: Stack, parameters = {}): Promise<Deployment> {
  checkCdkIsInstalled('sns-router/testing');
  if (!cdk().Stack.isStack(stack) || stack.nested) {
    throw new Error(
      'deploy takes a Stack. Deploy the stacks of an app one by one, and a nested stack through its parent.',
    );
  }
  // Forced, because a test may have changed the app since it was last synthesized.
  const { directory } = (stack.node.root as App).synth({ force: true });
  const deployed = await runtime.deploy(directory, stack.artifactId, parameters);
  return { outputs: deployed.outputs, resolve: (token) => resolveToken(runtime, token, stack, deployed) };
}

/** Resolves each reference in the stack that owns it, and any other token in `home`. */
export function resolveToken(runtime: Runtime, text: string, home: Stack, deployed?: Resolver): string {
  const { Reference, Stack, Tokenization } = cdk();
  const valueIn = (stack: Stack, token: unknown) =>
    ((stack === home && deployed) || resolverOf(runtime, stack)).resolve(stack.resolve(token));
  const fragments = typeof text === 'string' ? Tokenization.reverseString(text) : undefined;
  if (!fragments?.tokens.length) return valueIn(home, text);
  const values = fragments.mapTokens({
    mapToken: (token) => valueIn(Reference.isReference(token) ? Stack.of(token.target) : home, token),
  });
  const joined = values.join({ join: (left, right) => `${left ?? ''}${right ?? ''}` });
  // Through Fn::Join, as in a template, so that a URL of AWS's becomes a local one.
  return valueIn(home, fragments.length > 1 ? { 'Fn::Join': ['', [joined]] } : joined);
}

function resolverOf(runtime: Runtime, stack: Stack): Resolver {
  const { nestedStackParent: parent, nestedStackResource: resource } = stack;
  const name =
    parent && resource
      ? resolverOf(runtime, parent).resolve(parent.resolve(resource.ref)).split('/')[1]
      : stack.stackName;
  const found = runtime.stacks.deployed.get(String(name));
  if (!found) throw new Error(`The stack ${stack.node.path} is not deployed. Call deploy(stack) first.`);
  return found;
}
