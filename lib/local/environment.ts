/**
 * The variables that keep the AWS SDK and the CDK on this machine. Without them they look for the instance
 * metadata address, send telemetry and fetch notices. Nothing can listen on port 0, so a client that was given no
 * endpoint fails at once instead of reaching AWS.
 */
export function loopbackEnvironment(endpoint = 'http://127.0.0.1:0'): Record<string, string> {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
  };
}
