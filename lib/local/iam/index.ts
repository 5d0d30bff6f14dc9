import { randomUUID } from 'node:crypto';
import { ACCOUNT, arnOf } from '../account';
import { attached, attachment, type Provider, type Service, type ServiceContext } from '../service';
import { type Role, SQS_POLLING_ACTIONS } from './access';
import type { Policy } from './policy';

interface RoleProperties {
  RoleName?: string;
  Path?: string;
  Tags?: Role['tags'];
  Policies?: { PolicyDocument: Policy }[];
  ManagedPolicyArns?: string[];
}

interface PolicyProperties {
  ManagedPolicyName?: string;
  PolicyDocument: Policy;
  Roles?: string[];
}

const allow = (...Action: string[]): Policy => ({ Statement: { Effect: 'Allow', Action, Resource: '*' } });
const LOGS = ['logs:CreateLogGroup', 'logs:CreateLogStream', 'logs:PutLogEvents'];
const SNS_READS = ['sns:GetTopicAttributes', 'sns:List*'];
const SQS_READS = ['sqs:GetQueue*', 'sqs:List*'];
const SSM_READS = ['ssm:Get*'];
const S3_READS = ['s3:Get*', 's3:List*'];
const DYNAMODB_READS = ['GetItem', 'BatchGetItem', 'Query', 'Scan', 'Describe*'].map((name) => `dynamodb:${name}`);
const CLOUDWATCH_READS = ['cloudwatch:Describe*', 'cloudwatch:Get*'];
const STACK_READS = ['cloudformation:Describe*', 'cloudformation:Get*', 'cloudformation:List*'];
const AWS_MANAGED = Object.entries({
  AdministratorAccess: allow('*'),
  AmazonSNSFullAccess: allow('sns:*'),
  AmazonSQSFullAccess: allow('sqs:*'),
  AmazonDynamoDBFullAccess: allow('dynamodb:*'),
  PowerUserAccess: allow('*'),
  ReadOnlyAccess: allow(
    ...SNS_READS,
    ...SQS_READS,
    'sqs:ReceiveMessage',
    ...DYNAMODB_READS,
    ...SSM_READS,
    ...S3_READS,
    ...CLOUDWATCH_READS,
    ...STACK_READS,
  ),
  AmazonSNSReadOnlyAccess: allow(...SNS_READS),
  AmazonSQSReadOnlyAccess: allow(...SQS_READS),
  AmazonDynamoDBFullAccess_v2: allow('dynamodb:*'),
  AmazonDynamoDBReadOnlyAccess: allow(...DYNAMODB_READS),
  AmazonS3FullAccess: allow('s3:*'),
  AmazonS3ReadOnlyAccess: allow(...S3_READS),
  AmazonSSMFullAccess: allow('ssm:*'),
  AmazonSSMReadOnlyAccess: allow(...SSM_READS),
  CloudWatchFullAccess: allow('cloudwatch:*', 'logs:*', 'sns:*'),
  CloudWatchFullAccessV2: allow('cloudwatch:*', 'logs:*'),
  CloudWatchLogsFullAccess: allow('logs:*'),
  AWSLambdaExecute: allow('logs:*', 's3:GetObject', 's3:PutObject'),
  'service-role/AWSLambdaDynamoDBExecutionRole': allow(...LOGS),
  'service-role/AWSLambdaKinesisExecutionRole': allow(...LOGS),
  'service-role/AWSLambdaBasicExecutionRole': allow(...LOGS),
  'service-role/AWSLambdaVPCAccessExecutionRole': allow(...LOGS),
  'service-role/AWSLambdaSQSQueueExecutionRole': allow(...LOGS, ...SQS_POLLING_ACTIONS),
});

/** Roles and their policies, and KMS keys, of which only the policy has an effect. */
export function iam({ access }: ServiceContext): Service {
  const managed = new Map(AWS_MANAGED.map(([name, policy]) => [`arn:aws:iam::aws:policy/${name}`, policy]));

  function attach(roles: readonly Role[], policies: readonly (() => Policy | undefined)[]): () => void {
    for (const role of roles) for (const policy of policies) role.policies.add(policy);
    return () => {
      for (const role of roles) for (const policy of policies) role.policies.delete(policy);
    };
  }

  function attachPolicy({ Roles = [], PolicyDocument }: PolicyProperties): () => void {
    const roles = Roles.map((name) => access.role(name));
    return attach(roles, [() => PolicyDocument]);
  }

  const role: Provider<RoleProperties> = {
    replacedOn: ['RoleName', 'Path'],
    create(properties, context) {
      const name = properties.RoleName ?? context.generateName(64);
      const created: Role = { name, arn: arnOf('iam', `role${properties.Path ?? '/'}${name}`), policies: new Set() };
      const { update } = attached(properties, ({ Policies = [], ManagedPolicyArns = [], Tags }) => {
        created.tags = Tags;
        const inline = Policies.map((entry) => () => entry.PolicyDocument);
        return attach([created], [...inline, ...ManagedPolicyArns.map((arn) => () => managed.get(arn))]);
      });
      access.roles.set(name, created);
      const remove = () => {
        created.policies.clear();
        if (access.roles.get(name) === created) access.roles.delete(name);
      };
      return { ref: name, attributes: { Arn: created.arn, RoleId: name }, update, remove };
    },
  };

  const managedPolicy: Provider<PolicyProperties> = {
    replacedOn: ['ManagedPolicyName'],
    create(properties, context) {
      const arn = arnOf('iam', `policy/${properties.ManagedPolicyName ?? context.generateName(128)}`);
      const lifecycle = attached(properties, (next) => {
        const detach = attachPolicy(next);
        managed.set(arn, next.PolicyDocument);
        return () => {
          managed.delete(arn);
          detach();
        };
      });
      return { ref: arn, attributes: { PolicyArn: arn }, ...lifecycle };
    },
  };

  const key: Provider<{ KeyPolicy?: Policy }> = {
    create(properties) {
      const id = randomUUID();
      const forAccount = {
        Statement: { Effect: 'Allow', Action: '*', Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` } },
      };
      const created = { arn: arnOf('kms', `key/${id}`), policy: properties.KeyPolicy ?? forAccount };
      access.keys.set(id, created);
      return {
        ref: id,
        attributes: { Arn: created.arn, KeyId: id },
        update: (next) => Object.assign(created, { policy: next.KeyPolicy ?? forAccount }),
        remove: () => access.keys.delete(id),
      };
    },
  };

  const alias: Provider<{ AliasName: string; TargetKeyId: string }> = {
    replacedOn: ['AliasName'],
    create(properties) {
      const update = ({ AliasName, TargetKeyId }: typeof properties) => {
        const target = access.key(TargetKeyId);
        if (target) access.keys.set(AliasName, target);
      };
      update(properties);
      return { ref: properties.AliasName, update, remove: () => access.keys.delete(properties.AliasName) };
    },
  };

  return {
    resources: {
      'AWS::IAM::Role': role,
      'AWS::IAM::Policy': attachment(attachPolicy),
      'AWS::IAM::ManagedPolicy': managedPolicy,
      'AWS::KMS::Key': key,
      'AWS::KMS::Alias': alias,
    },
  };
}
