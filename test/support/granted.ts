import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';

/** Adds a producer's role and a consumer's, with only the rights that the router grants. */
export function grantRoles(stack, router, destinations = []) {
  const [producer, consumer] = ['Producer', 'Reader'].map(
    (id) => new Role(stack, id, { assumedBy: new AccountRootPrincipal() }),
  );
  router.grantPublish(producer);
  for (const name of destinations) router.grantConsume(name, consumer);
  return { producer, consumer };
}

/** SDK clients in those roles. They do not retry by themselves. */
export function grantedClients(runtime, { producer, consumer }, resolve) {
  const as = ({ roleArn }) => ({
    ...runtime.clientConfig,
    credentials: runtime.credentialsFor(resolve(roleArn)),
    maxAttempts: 1,
  });
  return { producerSns: new SNSClient(as(producer)), consumerSqs: new SQSClient(as(consumer)) };
}
