import { Stack } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';

/** The resources of a type in a stack and in those nested in it, as `[logicalId, resource]`. */
export function resourcesIn(stack, type) {
  return stack.node
    .findAll()
    .filter(Stack.isStack)
    .flatMap((each) =>
      Object.entries(Template.fromStack(each, { skipCyclicalDependenciesCheck: true }).findResources(`AWS::${type}`)),
    );
}

export const propertiesIn = (stack, type) => resourcesIn(stack, type).map(([, { Properties }]) => Properties);

/** What synth warns of, but for the warning that every construct with no `alarmTopic` gets. */
export const warningsIn = (stack) =>
  Annotations.fromStack(stack)
    .findWarning('*', Match.anyValue())
    .map(({ entry }) => entry.data)
    .filter((text) => !text.includes('sns-router:noAlarmTopic'));

/** The statements of the stack's IAM policies that hold a wildcard. */
export const wildcardsIn = (stack) =>
  Object.values(Template.fromStack(stack).findResources('AWS::IAM::Policy'))
    .flatMap(({ Properties }) => Properties.PolicyDocument.Statement)
    .filter((statement) => JSON.stringify(statement).includes('*'));
