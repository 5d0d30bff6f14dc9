// Buckets, with their policy and their key. Lifecycle rules, versions and notifications have no effect.

import { quote } from '../../util/text';
import { REGION } from '../account';
import type { Policy } from '../iam/policy';
import { attached, attachment, neverRuns, type Provider, type Service, type ServiceContext } from '../service';
import { type Buckets, findBucket, s3Actions } from './actions';
import { Bucket } from './bucket';
import { s3Protocol } from './protocol';

interface BucketProperties {
  readonly BucketName?: string;
  readonly NotificationConfiguration?: object;
  readonly BucketEncryption?: {
    readonly ServerSideEncryptionConfiguration?: readonly {
      readonly ServerSideEncryptionByDefault?: { readonly KMSMasterKeyID?: string };
    }[];
  };
}

export function s3(deps: ServiceContext): Service {
  const buckets: Buckets = new Map();

  const bucket: Provider<BucketProperties> = {
    replacedOn: ['BucketName'],
    create(properties, context) {
      const name = properties.BucketName ?? context.generateName(63).toLowerCase();
      if (buckets.has(name)) throw new Error(`The bucket ${quote(name)} already exists.`);
      const created = new Bucket(name);
      const { update, remove: detach } = attached(properties, ({ BucketEncryption, NotificationConfiguration }) => {
        const [encryption] = BucketEncryption?.ServerSideEncryptionConfiguration ?? [];
        created.keyId = encryption?.ServerSideEncryptionByDefault?.KMSMasterKeyID;
        if (!NotificationConfiguration) return () => {};
        return deps.skippedReaders.add(created.arn, 'its notifications, which do not run here.');
      });
      buckets.set(name, created);
      const attributes = {
        Arn: created.arn,
        DomainName: `${name}.s3.localhost`,
        RegionalDomainName: `${name}.s3.${REGION}.localhost`,
        DualStackDomainName: `${name}.s3.dualstack.${REGION}.localhost`,
        WebsiteURL: `http://${name}.s3-website-${REGION}.localhost`,
      };
      const remove = () => {
        detach();
        buckets.delete(name);
      };
      return { ref: name, attributes, update, remove };
    },
  };

  const policy = attachment<{ Bucket: string; PolicyDocument: Policy }>((properties) => {
    const target = Object.assign(findBucket(buckets, properties.Bucket), { policy: properties.PolicyDocument });
    return () => Object.assign(target, { policy: undefined });
  });

  return {
    api: { name: 's3', protocol: s3Protocol, actions: s3Actions(deps, buckets) },
    resources: {
      'AWS::S3::Bucket': bucket,
      'AWS::S3::BucketPolicy': policy,
      ...neverRuns<{ BucketName: string }>('Custom::S3BucketNotifications', ({ BucketName }, description) =>
        deps.skippedReaders.add(`arn:aws:s3:::${BucketName}`, description),
      ),
    },
  };
}
