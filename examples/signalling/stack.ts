import { CfnParameter, Stack, type StackProps } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { Signalling } from 'sns-router/cdk';

export class SignallingStack extends Stack {
  readonly signalling: Signalling;

  constructor(scope: Construct, id: string, props?: StackProps) {
    super(scope, id, props);
    const issuer = new CfnParameter(this, 'Issuer', {
      description: 'The iss of your tokens. Its keys are read from /.well-known/jwks.json under it.',
      allowedPattern: '(https://[^"\\\\]+|http://127\\.0\\.0\\.1:\\d+)',
    });
    const audience = new CfnParameter(this, 'Audience', {
      description: 'The aud of your tokens.',
      allowedPattern: '[^"\\\\]+',
    });
    this.signalling = new Signalling(this, 'Signalling', {
      signallingName: 'chat',
      jwt: { issuer: issuer.valueAsString, audience: audience.valueAsString },
    });
  }
}
