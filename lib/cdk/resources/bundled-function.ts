import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration, RemovalPolicy, Stage } from 'aws-cdk-lib';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  Architecture,
  Code,
  type FunctionOptions,
  Function as LambdaFunction,
  Runtime,
  RuntimeFamily,
} from 'aws-cdk-lib/aws-lambda';
import { type ILogGroup, LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import { digest } from '../../util/digest';
import { DIST } from '../../util/package';
import { acknowledge } from './nag';

/** Not every CDK that we support has it as a constant. */
const RUNTIME = new Runtime('nodejs24.x', RuntimeFamily.NODEJS);

export interface BundledFunctionProps extends FunctionOptions {
  /** The name of a file in `lambda/`. */
  readonly bundle: string;
  /** By name, files to ship beside the code. */
  readonly files?: Readonly<Record<string, string>>;
  /** For the log group, unless one is given. */
  readonly removalPolicy?: RemovalPolicy | undefined;
  /** The caller then lets the role write to it. */
  readonly logGroup?: ILogGroup;
  readonly roleName?: string | undefined;
}

/** One of our prebuilt handlers, with a role that may only write its own log. It adds `Logs`, `Role` and `Function`. */
export function bundledFunction(
  scope: Construct,
  { bundle, files, removalPolicy, roleName, ...options }: BundledFunctionProps,
): LambdaFunction {
  const logGroup =
    options.logGroup ??
    new LogGroup(scope, 'Logs', {
      retention: RetentionDays.ONE_MONTH,
      removalPolicy: removalPolicy ?? RemovalPolicy.RETAIN,
    });
  const role = new Role(scope, 'Role', { roleName, assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
  if (!options.logGroup) logGroup.grantWrite(role);
  const lambda = new LambdaFunction(scope, 'Function', {
    runtime: RUNTIME,
    architecture: Architecture.ARM_64,
    handler: 'index.handler',
    code: Code.fromAsset(assetDirectory(scope, bundle, files)),
    timeout: Duration.seconds(30),
    role,
    logGroup,
    ...options,
    memorySize: options.memorySize ?? 512,
  });
  acknowledge(lambda, 'L1', 'The code is bundled by sns-router, and moves to a newer runtime with a release of it.');
  return lambda;
}

function assetDirectory(scope: Construct, bundle: string, files: BundledFunctionProps['files']): string {
  const built = join(DIST, 'lambda', bundle);
  if (!files) return built;
  const directory = join(Stage.of(scope)?.outdir ?? 'cdk.out', '.sns-router', digest([bundle, files]));
  mkdirSync(directory, { recursive: true });
  cpSync(built, directory, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  return directory;
}
