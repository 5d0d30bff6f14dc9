import { Duration, Stack, type StackProps, Validations } from 'aws-cdk-lib';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Bucket, EventType } from 'aws-cdk-lib/aws-s3';
import { SnsDestination } from 'aws-cdk-lib/aws-s3-notifications';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Construct } from 'constructs';
import { ContentRouter } from 'sns-router/cdk';
import alarmRoutes from './alarm-routes';
import routes from './routes';

const INSPECTOR = `
exports.handler = async ({ Records }) => {
  for (const { body } of Records) {
    for (const { s3 } of JSON.parse(body).Records) console.log(JSON.stringify({ key: s3.object.key, bytes: s3.object.size }));
  }
};`;

/** Uploaded photos go to a function and invoices to a queue. When the function fails, someone gets an email. */
export class UploadsStack extends Stack {
  readonly uploads: ContentRouter;
  readonly alarms: ContentRouter;

  constructor(scope: Construct, id: string, props?: StackProps) {
    super(scope, id, props);
    const logGroup = new LogGroup(this, 'InspectorLogs');
    const role = new Role(this, 'InspectorRole', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    logGroup.grantWrite(role);
    const inspector = new LambdaFunction(this, 'Inspector', {
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      code: Code.fromInline(INSPECTOR),
      timeout: Duration.seconds(60),
      role,
      logGroup,
    });

    this.alarms = new ContentRouter(this, 'Alarms', {
      routes: alarmRoutes,
      routerName: 'alarms',
      destinations: { oncall: { subscribers: [new EmailSubscription('oncall@example.com')] } },
    });
    const failing = inspector.metricErrors().createAlarm(this, 'Failing', { threshold: 1, evaluationPeriods: 1 });
    failing.addAlarmAction(new SnsAction(this.alarms.topic));
    failing.addOkAction(new SnsAction(this.alarms.topic));

    this.uploads = new ContentRouter(this, 'Uploads', {
      routes,
      routerName: 'uploads',
      alarmTopic: this.alarms.topic,
      destinations: { inspector: { function: inspector } },
    });
    const bucket = new Bucket(this, 'Bucket', { enforceSSL: true });
    bucket.addEventNotification(EventType.OBJECT_CREATED, new SnsDestination(this.uploads.topic));

    Validations.of(inspector).acknowledge({ id: 'AwsSolutions-L1', reason: 'It runs on the same Node as the router.' });
    Validations.of(bucket).acknowledge({ id: 'AwsSolutions-S1', reason: 'The example keeps no access logs.' });
    for (const handler of this.node.children.filter(({ node }) => node.id.startsWith('BucketNotificationsHandler'))) {
      Validations.of(handler).acknowledge({
        id: 'AwsSolutions-IAM4[Policy::arn:<AWS::Partition>:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole]',
        reason: "The CDK's own function, which sets the bucket's notifications.",
      });
    }
  }
}
