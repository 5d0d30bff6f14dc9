const OLDEST_CDK_MINOR = 200;

/** The CDK is an optional peer, as a producer or a consumer has no use for it. */
export function checkCdkIsInstalled(user: string): void {
  const fix = `${user} needs aws-cdk-lib 2.${OLDEST_CDK_MINOR} or later. Run: npm install --save-dev aws-cdk-lib@latest constructs`;
  let version: string;
  try {
    require.resolve('constructs');
    version = require('aws-cdk-lib/package.json').version;
  } catch (cause) {
    throw new Error(`The CDK is not installed in this project. ${fix}`, { cause });
  }
  if (Number(version.split('.')[1]) < OLDEST_CDK_MINOR)
    throw new Error(`This project has aws-cdk-lib ${version}. ${fix}`);
}
