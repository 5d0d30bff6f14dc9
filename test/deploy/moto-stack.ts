// Deploys a stack to moto with the CDK CLI, and then does by hand the two things that moto leaves out: it makes no
// subscriptions from a template, and runs no function without Docker.

import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { MANIFEST_OUTPUT } from '../../lib/formats/directory';
import { loopbackEnvironment } from '../../lib/local/environment';
import { Instance } from '../../lib/local/lambda/instance';
import { receiveAll } from '../support/runtime';
import { cdk, run } from './tools';

const ACCOUNT = '123456789012';

export async function deployToMoto({ endpoint, clientConfig }, folder, StackName) {
  const env = {
    ...loopbackEnvironment(endpoint),
    AWS_ENDPOINT_URL_S3: endpoint,
    // moto reads a template's URL as bucket-in-path only if the host is this word.
    AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: endpoint.replace('127.0.0.1', 'localhost'),
  };
  await cdk(folder, ['bootstrap'], env);
  await cdk(
    folder,
    ['deploy', StackName, '--method=direct', '--no-previous-parameters', '--require-approval=never'],
    env,
  );

  const [cloudFormation, sns, sqs] = [CloudFormation, SNS, SQS].map((Client) => new Client(clientConfig));
  const { Stacks } = await cloudFormation.describeStacks({ StackName });
  const { StackResources } = await cloudFormation.describeStackResources({ StackName });
  const { Resources } = JSON.parse((await cloudFormation.getTemplate({ StackName })).TemplateBody);
  const ofType = (type) =>
    Object.values(Resources).flatMap(({ Type, Properties }) => (Type === type ? Properties : []));
  const physical = (id) => StackResources.find(({ LogicalResourceId }) => LogicalResourceId === id).PhysicalResourceId;
  const target = (reference) => reference.Ref ?? reference['Fn::GetAtt'][0];

  async function queueArn(reference) {
    const QueueUrl = physical(target(reference));
    return (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['QueueArn'] })).Attributes.QueueArn;
  }

  /** For the services whose clients the project does not install. moto reads only the service from a signature. */
  async function call(service, path) {
    const authorization = `AWS4-HMAC-SHA256 Credential=test/20000101/us-east-1/${service}/aws4_request`;
    const response = await fetch(endpoint + path, { headers: { authorization } });
    if (!response.ok) throw new Error(`moto answered ${path} with ${response.status}.`);
    return response;
  }

  const functions = [];
  for (const [id, { Type, Properties }] of Object.entries(Resources)) {
    if (Type !== 'AWS::Lambda::EventSourceMapping') continue;
    // moto goes on receiving from the queue even once its mapping is deleted, so the queue is made anew.
    const queueUrl = physical(target(Properties.EventSourceArn));
    await sqs.deleteQueue({ QueueUrl: queueUrl });
    await sqs.createQueue({ QueueName: basename(queueUrl) });
    const functionId = target(Properties.FunctionName);
    const { Configuration } = await (await call('lambda', `/2015-03-31/functions/${physical(functionId)}`)).json();
    const key = Resources[functionId].Properties.Code.S3Key;
    const zip = await call('s3', `/cdk-hnb659fds-assets-${ACCOUNT}-us-east-1/${key}`);
    writeFileSync(join(folder, key), await zip.bytes());
    await run('python3', ['-m', 'zipfile', '--extract', join(folder, key), join(folder, id)]);
    functions.push({
      queueUrl,
      directory: join(folder, id),
      env: {
        ...Configuration.Environment.Variables,
        ...env,
        _HANDLER: Configuration.Handler,
        LAMBDA_TASK_ROOT: join(folder, id),
      },
    });
  }

  for (const properties of ofType('AWS::SNS::Subscription')) {
    const { TopicArn, Protocol, Endpoint, FilterPolicy, RawMessageDelivery, RedrivePolicy } = properties;
    await sns.subscribe({
      TopicArn: physical(target(TopicArn)),
      Protocol,
      Endpoint: await queueArn(Endpoint),
      Attributes: {
        RawMessageDelivery: String(RawMessageDelivery),
        RedrivePolicy: JSON.stringify({ deadLetterTargetArn: await queueArn(RedrivePolicy.deadLetterTargetArn) }),
        ...(FilterPolicy && { FilterPolicy: JSON.stringify(FilterPolicy) }),
      },
    });
  }

  /** Gives each function all that its queue holds. Returns the lines that they logged. */
  async function runFunctions() {
    const lines = [];
    for (const { queueUrl, directory, env } of functions) {
      const Records = (await receiveAll(sqs, queueUrl)).map(({ MessageId, Body, Attributes }) => ({
        messageId: MessageId,
        body: Body,
        attributes: Attributes,
        messageAttributes: {},
      }));
      const instance = new Instance(directory, env, {
        log: (line) => lines.push(line),
        lacks: (line) => lines.push(line),
      });
      const { result, error } = await instance.invoke(JSON.stringify({ Records }), '', 120);
      await instance.kill();
      if (error !== undefined || result.batchItemFailures.length > 0) throw new Error([error, ...lines].join('\n'));
    }
    return lines;
  }

  const manifests = Stacks[0].Outputs.filter(({ OutputKey }) => OutputKey.includes(MANIFEST_OUTPUT));
  return { manifests: manifests.map(({ OutputValue }) => JSON.parse(OutputValue)), runFunctions };
}
