import { Duration, aws_lambda as lambda, type Stack } from 'aws-cdk-lib';

export function inlineFunction(stack: Stack, code: string, props: Partial<lambda.FunctionProps> = {}) {
  return new lambda.Function(stack, 'Function', {
    runtime: lambda.Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: lambda.Code.fromInline(code),
    timeout: Duration.seconds(20),
    ...props,
  });
}
