// The router's side of `registeredRoutes`.

import { Stack, Tags, Token } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { CLAIMS_TAG } from '../../formats/claim';
import { ENVIRONMENT } from '../../formats/settings';
import { quote } from '../../util/text';
import { fail } from '../checks/refusals';
import { allow } from '../router-function/grants';

/** A tag's value holds 256 characters, and a parameter's name 15 levels. */
const PATH = /^(?=.{2,256}$)(\/[\w.-]+){1,14}$/;

export function checkClaimsPath(scope: Construct, prop: string, path: unknown): void {
  if (typeof path !== 'string' || Token.isUnresolved(path) || !PATH.test(path)) {
    fail(
      scope,
      `${prop} is ${quote(path)}. Give a path such as "/shop/claims", known at synth: up to 14 levels and 256 characters, of letters, digits, "_", "." and "-", with no "/" at the end.`,
    );
  }
  if (/^\/(aws|ssm)/i.test(path))
    fail(scope, `${prop} is ${quote(path)}, and AWS reserves names that start with "aws" or "ssm". Give another.`);
  if (
    path === '/sns-router' ||
    (!Token.isUnresolved(Stack.of(scope).stackName) && path === `/sns-router/${Stack.of(scope).stackName}`)
  )
    fail(scope, `${prop} is ${quote(path)}, where routers keep their own parameters. Give another.`);
}

/** Lets the router Lambda read the claims. It gets no right to send: each claim's queue admits it by its role's tag. */
export function addClaims(lambda: LambdaFunction, path: string): void {
  Tags.of(lambda.role as IRole).add(CLAIMS_TAG, path);
  allow(
    lambda,
    ['ssm:GetParametersByPath'],
    [Stack.of(lambda).formatArn({ service: 'ssm', resource: `parameter${path}` })],
  );
  lambda.addEnvironment(ENVIRONMENT.claimsPath, path);
}
