import { AwsError, arnOf, integerIn, REGION } from '../account';
import { extractMetrics } from '../cloudwatch/emf';
import { loopbackEnvironment } from '../environment';
import type { Caller } from '../iam/access';
import { isLike } from '../iam/policy';
import { withLocalPacing } from '../quotas';
import type { ServiceContext } from '../service';
import type { Code } from './code';
import { Instance } from './instance';
import type { InvocationResult } from './protocol';

export interface FunctionProperties {
  readonly FunctionName?: string;
  readonly Code: Code;
  readonly Layers?: readonly string[];
  readonly Handler: string;
  readonly Runtime?: string;
  readonly Role: string;
  readonly DeadLetterConfig?: { readonly TargetArn?: string };
  readonly Timeout?: number;
  readonly MemorySize?: number;
  readonly ReservedConcurrentExecutions?: number;
  readonly Environment?: { readonly Variables?: Readonly<Record<string, string>> };
  readonly LoggingConfig?: { readonly LogGroup?: string; readonly LogFormat?: string };
}

export interface Permission {
  readonly Principal: string;
  readonly SourceArn?: string;
}

export interface AsynchronousSettings {
  readonly MaximumRetryAttempts?: number;
  readonly DestinationConfig?: Partial<Record<'OnSuccess' | 'OnFailure', { readonly Destination: string }>>;
}

/** The code and settings of one deployment. An invocation ends on the version it began on. */
interface Version {
  readonly directory: string;
  readonly env: Readonly<Record<string, string>>;
  readonly caller: Caller;
  readonly timeoutSeconds: number;
  readonly concurrency: number;
  readonly deadLetterArn: string | undefined;
  readonly warm: Instance[];
}

const MAX_INSTANCES = 4;
export const MAX_PAYLOAD_BYTES = 6 * 1024 * 1024;
const MAX_ENVIRONMENT_BYTES = 4096;
const LOG_ACTIONS = ['logs:CreateLogStream', 'logs:PutLogEvents'];
export const INVALID = 'InvalidParameterValueException';

export class LocalFunction {
  readonly arn: string;
  readonly permissions = new Set<Permission>();
  /** By version or alias. */
  readonly asynchronousSettings = new Map<string, AsynchronousSettings>();
  version: Version;
  running = 0;
  readonly invocations = new Set<Promise<unknown>>();
  private closed = false;
  private readonly waiting: (() => void)[] = [];
  private readonly instances = new Set<Instance>();
  /** Free processes of earlier versions, which only `faults.keepOldInstances` keeps. */
  private outdated: { readonly version: Version; readonly instance: Instance }[] = [];

  constructor(
    private readonly deps: ServiceContext,
    readonly name: string,
    properties: FunctionProperties,
    directory: string,
  ) {
    this.arn = arnOf('lambda', `function:${name}`);
    this.version = this.versionOf(properties, directory);
  }

  update(properties: FunctionProperties, directory: string): void {
    const { version } = this;
    this.version = this.versionOf(properties, directory);
    this.outdated.push(...version.warm.map((instance) => ({ version, instance })));
    this.pruneOutdated();
  }

  /** Throws unless an `AWS::Lambda::Permission` lets this service invoke the function for this resource. */
  checkInvoker(service: string, sourceArn: string): void {
    const allows = ({ Principal, SourceArn = '*' }: Permission) =>
      Principal === service && isLike(SourceArn, sourceArn);
    if (![...this.permissions].some(allows))
      throw this.deps.access.deny({ name: service }, 'lambda:InvokeFunction', this.arn);
  }

  /** Past the function's concurrency, an invocation waits its turn. */
  invoke(event: unknown, invokedFunctionArn = this.arn): Promise<InvocationResult> {
    const invocation = this.invokeInTurn(event, invokedFunctionArn).finally(() => this.invocations.delete(invocation));
    this.invocations.add(invocation);
    return invocation;
  }

  close(): Promise<void> {
    this.closed = true;
    return this.kill();
  }

  async kill(): Promise<void> {
    await Promise.all([...this.instances].map((instance) => instance.kill()));
  }

  private async invokeInTurn(event: unknown, invokedFunctionArn: string): Promise<InvocationResult> {
    const payload = JSON.stringify(event ?? {});
    if (Buffer.byteLength(payload) > MAX_PAYLOAD_BYTES) return { error: 'The event is over 6 MB.' };
    if (this.version.concurrency === 0) return { error: 'The function has a reserved concurrency of 0.' };
    if (this.running < this.version.concurrency) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return this.closed ? { error: 'The function was removed.' } : await this.run(event, payload, invokedFunctionArn);
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }

  private pruneOutdated(): void {
    if (this.outdated.length === 0) return;
    if (!this.deps.faults.keepOldInstances?.(this.name)) for (const { instance } of this.outdated) void instance.kill();
    this.outdated = this.outdated.filter(({ instance }) => instance.alive);
  }

  private async run(event: unknown, payload: string, invokedFunctionArn: string): Promise<InvocationResult> {
    const { deps, name: functionName } = this;
    this.pruneOutdated();
    let { version, instance } = this.outdated.shift() ?? { version: this.version, instance: this.version.warm.pop() };
    while (!instance?.alive) instance = version.warm.pop() ?? this.start(version);
    const startedAt = Date.now();
    let outcome = await instance.invoke(payload, invokedFunctionArn, version.timeoutSeconds);
    if (this.closed) return outcome;
    const killed = deps.faults.killFunction?.(functionName, { event, result: outcome.result, startedAt });
    if (killed) outcome = { error: "The function's process was killed." };
    if (killed) await instance.kill();
    else if (version === this.version) version.warm.push(instance);
    else this.outdated.push({ version, instance });
    this.pruneOutdated();
    deps.metrics.add('AWS/Lambda', 'Invocations', { FunctionName: functionName }, 1);
    deps.metrics.add('AWS/Lambda', 'Errors', { FunctionName: functionName }, Number(outcome.error !== undefined));
    deps.emit({ type: 'invoked', functionName, error: outcome.error });
    return outcome;
  }

  private start({ directory, env, caller }: Version): Instance {
    const { deps, name: functionName } = this;
    // Metrics come from CloudWatch Logs, so a role that may not write logs has none.
    const arn = arnOf('logs', `log-group:${env.AWS_LAMBDA_LOG_GROUP_NAME}:log-stream:local`);
    const mayLog = LOG_ACTIONS.every((action) => deps.access.allows(caller, action, { arn }));
    const instance = new Instance(directory, withLocalPacing(env, deps.faults), {
      log(line) {
        deps.emit({ type: 'log', functionName, line });
        if (mayLog) extractMetrics(deps, functionName, line);
      },
      lacks: (what) => deps.emit({ type: 'unsupported', reason: `${functionName} cannot run as on AWS. ${what}` }),
    });
    this.instances.add(instance);
    void instance.exited.then(() => this.instances.delete(instance));
    return instance;
  }

  private versionOf(properties: FunctionProperties, directory: string): Version {
    const { Timeout = 3, MemorySize = 128, LoggingConfig = {} } = properties;
    const variables = properties.Environment?.Variables ?? {};
    const bytes = Buffer.byteLength(JSON.stringify(variables));
    if (bytes > MAX_ENVIRONMENT_BYTES) {
      throw new AwsError(INVALID, `The environment variables take ${bytes} bytes, over Lambda's limit of 4 KB.`);
    }
    const { access, endpoint } = this.deps;
    const { accessKeyId } = access.credentialsFor(access.role(properties.Role), this.name);
    const env = {
      TZ: 'UTC',
      ...variables,
      ...loopbackEnvironment(endpoint),
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_DEFAULT_REGION: REGION,
      // Keeps the developer's own profile out of the function.
      AWS_CONFIG_FILE: `${directory}/.no-config`,
      AWS_SHARED_CREDENTIALS_FILE: `${directory}/.no-config`,
      AWS_EXECUTION_ENV: `AWS_Lambda_${properties.Runtime}`,
      AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
      AWS_LAMBDA_LOG_STREAM_NAME: 'local',
      AWS_LAMBDA_FUNCTION_NAME: this.name,
      AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
      AWS_LAMBDA_LOG_GROUP_NAME: LoggingConfig.LogGroup ?? `/aws/lambda/${this.name}`,
      AWS_LAMBDA_LOG_FORMAT: LoggingConfig.LogFormat ?? 'Text',
      LAMBDA_TASK_ROOT: directory,
      _HANDLER: properties.Handler,
    };
    return {
      directory,
      env,
      caller: access.identify(accessKeyId),
      deadLetterArn: properties.DeadLetterConfig?.TargetArn,
      timeoutSeconds: integerIn('Timeout', Timeout, 1, 900, INVALID),
      concurrency: Math.min(MAX_INSTANCES, properties.ReservedConcurrentExecutions ?? MAX_INSTANCES),
      warm: [],
    };
  }
}
