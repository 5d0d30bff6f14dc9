import { CfnOutput, Stack, type StackProps, Validations } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { WorkerPool } from 'sns-router/cdk';
import { SERVICES } from './services';

export class WorkersStack extends Stack {
  readonly pool: WorkerPool;
  readonly clientRole: Role;
  readonly workerRole: Role;

  constructor(scope: Construct, id: string, props?: StackProps) {
    super(scope, id, props);
    this.pool = new WorkerPool(this, 'Pool', { services: SERVICES, poolName: 'shipping' });

    // In a real system these are the roles of your tasks or instances.
    const role = (name: string): Role => {
      const made = new Role(this, name, { assumedBy: new AccountRootPrincipal() });
      new CfnOutput(this, `${name}RoleArn`, { value: made.roleArn });
      Validations.of(made).acknowledge({
        id: 'AwsSolutions-IAM5',
        reason: 'Reply queues are made at run time, so the grant names only the start of their names.',
      });
      return made;
    };
    this.clientRole = role('Client');
    this.workerRole = role('Worker');
    this.pool.grantRequest(this.clientRole);
    this.pool.grantServe(this.workerRole);
  }
}
