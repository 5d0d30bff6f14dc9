// Identifies callers and authorizes their calls. The default credentials may do anything.

import { BEST_EFFORT_HEADER } from '../../formats/handler-error';
import { quote } from '../../util/text';
import { ACCOUNT, AwsError, arnOf, awsErrorOf, REGION } from '../account';
import type { RuntimeEvent } from '../events';
import { evaluatePolicies, type Policy } from './policy';

export interface Role {
  readonly name: string;
  readonly arn: string;
  tags?: readonly { readonly Key: string; readonly Value: string }[] | undefined;
  /** Functions, because a managed policy can change after it was attached. */
  readonly policies: Set<() => Policy | undefined>;
}

export interface Caller {
  readonly name: string;
  readonly role?: Role;
  readonly functionName?: string | undefined;
  /** Set where the caller is an AWS service, acting for this resource. */
  readonly sourceArn?: string;
  /** It can do without this call, so a denial is no event. */
  readonly bestEffort?: boolean;
}

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

export interface Key {
  readonly arn: string;
  policy: Policy;
}

/** Something with a policy and an encryption key of its own, both optional. */
export interface ProtectedResource {
  readonly arn: string;
  readonly policy?: Policy | undefined;
  readonly keyId?: string | undefined;
  readonly tags?: Readonly<Record<string, string>>;
  /** The service's own condition keys for this request, in lower case. */
  readonly conditionKeys?: Readonly<Record<string, string | undefined>>;
}

const ROOT: Caller = { name: 'root' };
export const KMS_WRITE_ACTIONS = ['kms:GenerateDataKey', 'kms:Decrypt'];
export const KMS_READ_ACTIONS = ['kms:Decrypt'];
export const SQS_POLLING_ACTIONS = ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'];

export class Access {
  readonly roles = new Map<string, Role>();
  /** By key id, and by `alias/NAME`. */
  readonly keys = new Map<string, Key>();
  private readonly callers = new Map<string, Caller>();

  constructor(private readonly emit: (event: RuntimeEvent) => void) {}

  role(nameOrArn: string): Role {
    const role = this.roles.get(nameOrArn.replace(/^.*\//, ''));
    if (!role) throw new AwsError('NoSuchEntity', `No deployed template holds the role ${quote(nameOrArn)}.`);
    return role;
  }

  key(reference: string): Key | undefined {
    return this.keys.get(reference.replace(/^.*:/, '').replace(/^key\//, ''));
  }

  credentialsFor(role: Role, functionName?: string): Credentials {
    const accessKeyId = `LOCALROLE${this.callers.size}`;
    this.callers.set(accessKeyId, { name: role.name, role, functionName });
    return { accessKeyId, secretAccessKey: 'test' };
  }

  identify(accessKeyId: string, headers: object = {}): Caller {
    const caller = this.callers.get(accessKeyId);
    return caller && BEST_EFFORT_HEADER in headers ? { ...caller, bestEffort: true } : (caller ?? ROOT);
  }

  /** Throws unless the caller may take the action, and use the resource's key for `keyActions`. */
  check(caller: Caller, action: string, resource: ProtectedResource, keyActions: readonly string[] = []): void {
    if (caller === ROOT) return;
    const { byRole, byResource } = (caller.role ? evaluateRequest : evaluateForService)(caller, action, resource);
    if (byRole.has('deny') || byResource.has('deny') || !(byRole.has('allow') || byResource.has('allow'))) {
      throw this.deny(caller, action, resource.arn);
    }
    const { keyId } = resource;
    if (!keyId) return;
    const via = `${action.split(':')[0]}.${REGION}.amazonaws.com`;
    for (const keyAction of keyActions) {
      if (this.mayUseKey(caller, keyAction, keyId, via)) continue;
      throw this.deny(caller, keyAction, this.key(keyId)?.arn ?? keyId, 'KmsAccessDenied');
    }
  }

  /** As `check`, for a caller that is told of no error. A denial is still an event. */
  allows(...request: Parameters<Access['check']>): boolean {
    return !awsErrorOf(() => this.check(...request));
  }

  deny(caller: Caller, action: string, resource: string, code = 'AccessDenied'): AwsError {
    if (!caller.bestEffort) this.emit({ type: 'denied', principal: caller.name, action, resource });
    const message = `${caller.role?.arn ?? caller.name} is not authorized to perform: ${action} on resource: ${resource}`;
    return new AwsError(code, message, code === 'AccessDenied' ? 403 : 400);
  }

  private mayUseKey(caller: Caller, action: string, keyId: string, via: string): boolean {
    // An AWS-managed key serves the account's roles, and no other service.
    if (keyId.includes('alias/aws/')) return caller.role !== undefined;
    const { byRole, byResource } = evaluateRequest(
      caller,
      action,
      this.key(keyId) ?? { arn: arnOf('kms', keyId) },
      via,
    );
    if (byRole.has('deny') || byResource.has('deny')) return false;
    return byResource.has('allow') || (byResource.has('delegate') && byRole.has('allow'));
  }
}

const serviceDecisions = new WeakMap<Policy, Map<string, ReturnType<typeof evaluateRequest>>>();

/** SNS asks for every delivery. A service has no policies of its own, so the answer lasts as long as the resource's. */
function evaluateForService(caller: Caller, action: string, resource: ProtectedResource) {
  if (!resource.policy || resource.conditionKeys) return evaluateRequest(caller, action, resource);
  const key = `${caller.name} ${caller.sourceArn} ${action} ${resource.arn}`;
  const known = serviceDecisions.get(resource.policy) ?? new Map<string, ReturnType<typeof evaluateRequest>>();
  const decision = known.get(key) ?? evaluateRequest(caller, action, resource);
  serviceDecisions.set(resource.policy, known.set(key, decision));
  return decision;
}

function evaluateRequest({ name, role, sourceArn }: Caller, action: string, resource: ProtectedResource, via?: string) {
  const context = {
    ...resource.conditionKeys,
    // Plain HTTP on the loopback stands in for TLS.
    'aws:securetransport': 'true',
    'aws:requestedregion': REGION,
    'aws:resourceaccount': ACCOUNT,
    'aws:principalisawsservice': String(!role),
    'aws:principalservicename': role ? undefined : name,
    'aws:principalarn': role?.arn,
    'aws:principalaccount': role && ACCOUNT,
    ...Object.fromEntries((role?.tags ?? []).map(({ Key, Value }) => [`aws:principaltag/${Key.toLowerCase()}`, Value])),
    ...Object.fromEntries(
      Object.entries(resource.tags ?? {}).map(([key, value]) => [`aws:resourcetag/${key.toLowerCase()}`, value]),
    ),
    'aws:sourcearn': sourceArn,
    'aws:sourceaccount': sourceArn && ACCOUNT,
    'aws:sourceowner': sourceArn && ACCOUNT,
    'kms:calleraccount': role && ACCOUNT,
    'kms:viaservice': via,
  };
  const request = { principal: role?.arn ?? name, action, resource: resource.arn, context };
  const policies = [...(role?.policies ?? [])].map((policy) => policy());
  return { byRole: evaluatePolicies(policies, request), byResource: evaluatePolicies([resource.policy], request) };
}
