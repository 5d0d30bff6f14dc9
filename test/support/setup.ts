import { loopbackEnvironment } from '../../lib/local/environment';

// CDK's template validation costs seconds a process, so only the test that is about it turns it on.
Object.assign(process.env, loopbackEnvironment(), { CDK_VALIDATION: 'false' });
for (const name of ['AWS_PROFILE', 'AWS_SESSION_TOKEN']) delete process.env[name];
