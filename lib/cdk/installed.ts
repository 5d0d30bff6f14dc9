// The entry point imports this first, so that a missing CDK is named before an import of it fails.

import { checkCdkIsInstalled } from '../util/peers';

checkCdkIsInstalled('sns-router/cdk');
