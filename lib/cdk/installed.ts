// The entry point imports this first, so that a missing CDK is named before an import of it fails.

import { checkCdkIsInstalled } from '../aws/cdk-peer';

checkCdkIsInstalled('sns-router/cdk');
