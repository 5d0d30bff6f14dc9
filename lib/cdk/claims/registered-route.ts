import { Names, Stack } from 'aws-cdk-lib';
import { AnyPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct, type IDependable } from 'constructs';
import { CLAIMS_TAG, DEFAULT_PRIORITY, readClaim, writeClaim } from '../../formats/claim';
import type { HeaderDeclarations, When } from '../../routes/types';
import { messageOf, quote } from '../../util/text';
import { isAwsManaged, SEND_KEY_ACTIONS } from '../access/keys';
import { addOrWarn } from '../access/resource-policy';
import { type KnownProps, warnOfUnknownProps } from '../checks/known-props';
import { fail } from '../checks/refusals';
import { compileCondition } from '../checks/routes';
import { isSameEnvironment } from '../resources/environment';
import { checkClaimsPath } from './claims';

export interface RegisteredRouteProps<H extends HeaderDeclarations = HeaderDeclarations> {
  /** The router's `registeredRoutes.path`. */
  readonly path: string;
  /** The headers that `when` tests, as the router's table declares them. */
  readonly headers: H;
  /** The messages to claim, of those that match no route. */
  readonly when: When<NoInfer<H>>;
  /** In the router's account and region. It must be FIFO exactly if the router is. */
  readonly queue: IQueue;

  /**
   * From 0 to 1,000,000. Of the claims that match a message, the lowest wins, and then the first by name.
   * @default 100
   */
  readonly priority?: number;

  /**
   * The last part of the parameter's name.
   * @default - made from the stack's name and the construct's path
   */
  readonly name?: string;

  /**
   * `false` delivers the SNS envelope as the body.
   * @default true
   */
  readonly rawMessageDelivery?: boolean;
}

const KNOWN_PROPS = {
  path: true,
  headers: true,
  when: true,
  queue: true,
  priority: true,
  name: true,
  rawMessageDelivery: true,
} as const satisfies KnownProps<RegisteredRouteProps>;

/** Stands in for the URL, which is not known at synth, when the claim's size is checked. */
const LONGEST_URL = 'x'.repeat(150);

/** Claims messages that a router's table leaves unmatched, from any stack in its account and region. */
export class RegisteredRoute<const H extends HeaderDeclarations = HeaderDeclarations> extends Construct {
  constructor(scope: Construct, id: string, props: RegisteredRouteProps<H>) {
    super(scope, id);
    warnOfUnknownProps(this, props, KNOWN_PROPS);
    const { path, headers, when, queue, priority = DEFAULT_PRIORITY, rawMessageDelivery = true } = props;
    const name = props.name ?? Names.uniqueResourceName(this, { maxLength: 80, separator: '-' });
    checkClaimsPath(this, 'path', path);
    if (!/^[\w.-]{1,80}$/.test(name))
      fail(this, `name is ${quote(name)}. Use 1 to 80 letters, digits, "_", "." or "-", known at synth.`);
    compileCondition(this, props);
    // Parameter Store refuses a value with "{{" in it. Only a string of the JSON can hold that.
    const valueWith = (queueUrl: string): string =>
      writeClaim({ when, queueUrl, priority, rawMessageDelivery }).replaceAll(/(?<=\{)\{/g, '\\u007b');
    try {
      readClaim(valueWith(LONGEST_URL), headers);
    } catch (error) {
      fail(this, messageOf(error));
    }
    if (!isSameEnvironment(this, queue))
      fail(
        this,
        `Queue ${queue.node.path} is in another account or region. Use one beside the router, or a FilteredSubscription.`,
      );

    const policy = admitRouter(this, path, queue);
    const parameter = new StringParameter(this, 'Claim', {
      parameterName: `${path}/${name}`,
      stringValue: valueWith(queue.queueUrl),
      description: 'sns-router: claims messages that match no route',
    });
    if (policy) parameter.node.addDependency(policy);
  }
}

/** The queues and keys that admit a router already, with its path. A queue's policy holds few statements. */
const admitted = new WeakMap<object, Map<string, IDependable | undefined>>();

/** By the role's tag and not by its ARN, so that the role can be replaced, and this stack deployed first. */
function admitRouter(scope: Construct, path: string, queue: IQueue): IDependable | undefined {
  const { account, region } = Stack.of(scope);
  const isRouter = { 'aws:PrincipalAccount': account, [`aws:PrincipalTag/${CLAIMS_TAG}`]: path };
  const admit = (target: IQueue | IKey, actions: string[], resource: string, more = {}) => {
    const policies = admitted.get(target) ?? new Map<string, IDependable | undefined>();
    admitted.set(target, policies);
    const conditions = { StringEquals: { ...isRouter, ...more } };
    const statement = new PolicyStatement({
      principals: [new AnyPrincipal()],
      actions,
      resources: [resource],
      conditions,
    });
    if (!policies.has(path)) policies.set(path, addOrWarn(scope, target, statement));
    return policies.get(path);
  };
  const key = queue.encryptionMasterKey;
  // An AWS-managed key serves every role of the account.
  if (key && !isAwsManaged(key)) admit(key, SEND_KEY_ACTIONS, '*', { 'kms:ViaService': `sqs.${region}.amazonaws.com` });
  return admit(queue, ['sqs:SendMessage'], queue.queueArn);
}
