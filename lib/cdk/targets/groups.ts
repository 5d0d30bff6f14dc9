// A group is two nested stacks, because CloudFormation deploys each as one step and the router Lambda comes between
// them: it needs the group's queues, and the group's subscriptions need it.

import { CfnOutput, NestedStack, Stack, Token } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { quote } from '../../util/text';

/** A destination's policy and its queues' fill a template long before its resources do, unless it is written tightly. */
class TightStack extends NestedStack {
  // Not every CDK that we support passes the prop of this name on from a nested stack.
  constructor(scope: Construct, id: string) {
    super(scope, id);
    Object.assign(this, { _suppressTemplateIndentation: true });
  }
}

/** Holds all the resources of its destinations but their subscriptions. */
export class DestinationGroup extends TightStack {
  private subscriptions: NestedStack | undefined;

  constructor(
    private readonly router: Construct,
    readonly groupName: string,
  ) {
    super(router, `Group-${groupName}`);
  }

  /** It is made on first use, as CloudFormation refuses an empty template. */
  subscriptionStack(): NestedStack {
    this.subscriptions ??= new TightStack(this.router, `Subscriptions-${this.groupName}`);
    return this.subscriptions;
  }

  /** A value for the router's stack, through one output however many resources it refers to. */
  passUp(scope: Construct, id: string, value: string): string {
    const { logicalId } = new CfnOutput(scope, id, { value });
    return Token.asString(this.nestedStackResource?.getAtt(`Outputs.${this.resolve(logicalId)}`));
  }
}

export function groupOf(construct: Construct): DestinationGroup | undefined {
  const stack = Stack.of(construct);
  return stack instanceof DestinationGroup ? stack : undefined;
}

/** The stack that holds the router, for a construct in a group as well. */
export function homeStack(construct: Construct): Stack {
  return groupOf(construct)?.nestedStackParent ?? Stack.of(construct);
}

/** Where a destination's resources go. That depends on nothing but its own `group`. */
export function destinationScope(router: Construct, group: string | undefined): Construct {
  if (group === undefined) return router;
  return router.node.tryFindChild(`Group-${group}`) ?? new DestinationGroup(router, group);
}

export function subscriptionScope(destination: Construct): Construct {
  const group = groupOf(destination);
  return group ? new Construct(group.subscriptionStack(), destination.node.id) : destination;
}

export function groupNameProblem(group: unknown): string | undefined {
  if (group === undefined || (typeof group === 'string' && /^[\w-]{1,64}$/.test(group))) return undefined;
  return `is ${quote(group)}. Give 1 to 64 letters, digits, hyphens or underscores, known at synth.`;
}
