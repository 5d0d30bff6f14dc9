// Stand-ins for resources that cannot run here. Each gives a placeholder for every attribute, so that what only refers
// to it, such as a policy or an environment variable, still deploys.

import { messageOf } from '../../util/text';
import { AwsError, arnOf, isUnsupported, unsupported } from '../account';
import type { Provider, Resource, ResourceContext } from '../service';
import { placeholderOf, skippedIn } from './placeholder';

/** The codes for something that the stack imports, and that no deployed template holds. */
const NOT_FOUND = ['NotFound', 'ResourceNotFoundException', 'QueueDoesNotExist', 'NoSuchEntity', 'NoSuchBucket'];

/** A provider that skips what `provider` cannot run. What AWS too would refuse still fails. */
export function orSkipped(provider: Provider | undefined, type: string): Provider {
  return {
    replacedOn: provider?.replacedOn,
    async create(properties, context) {
      try {
        if (!provider) throw unsupported(`the resource type ${type}`);
        return await provider.create(properties, context);
      } catch (error) {
        if (!isUnsupported(error) && !(error instanceof AwsError && NOT_FOUND.includes(error.code))) throw error;
        const needed = skippedIn(messageOf(error));
        const reason = needed ? `It needs ${needed}, which is skipped.` : messageOf(error);
        const name = `${context.stackName}/${context.logicalId}`;
        const remove = provider?.watchSkipped?.(properties, `${name} (${type}), which is skipped. ${reason}`);
        return { ...placeholders(type, context), skipped: { name, type, reason }, remove };
      }
    },
  };
}

function placeholders(type: string, { stackName, logicalId }: ResourceContext): Resource<unknown> {
  const ref = placeholderOf(stackName, logicalId);
  const [, service = '', kind = ''] = type.toLowerCase().split('::');
  const arn = arnOf(service, `${kind}/${ref}`);
  return { ref, attributes: new Proxy({}, { get: (_target, name) => (String(name).endsWith('Arn') ? arn : ref) }) };
}
