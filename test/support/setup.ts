import { afterAll, vi } from 'vitest';
import { loopbackEnvironment } from '../../lib/local/environment';
import { finishFile } from './file-end';

// CDK's template validation costs seconds a process, so only the test that is about it turns it on.
Object.assign(process.env, loopbackEnvironment(), {
  CDK_VALIDATION: 'false',
  CDK_DISABLE_STACK_TRACE: 'true',
  CDK_CONTEXT_JSON: JSON.stringify({ 'aws:cdk:disable-creation-stack-traces': true }),
});
for (const name of ['AWS_PROFILE', 'AWS_SESSION_TOKEN']) delete process.env[name];
// No test uses TLS, and parsing extra certificates slows the start of every child process.
delete process.env.NODE_EXTRA_CA_CERTS;

// The next file runs in the same process.
afterAll(() => {
  finishFile();
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
