// `npm run test:aws`, without its process. It calls nothing until it has an account id and consent, and creates nothing
// until the credentials are that account's.

import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { connect } from '../../lib/operations/connection/aws';
import { messageOf } from '../../lib/util/text';
import { type Dependencies, runScenario } from './scenario';

function accountId(text: string): string {
  if (!/^\d{12}$/.test(text)) throw new InvalidArgumentError('An account id has 12 digits.');
  return text;
}

/** Gives the exit status: 1 if a message went wrong, and 2 if the test could not run or left something behind. */
export async function awsTest(args: string[], deps: Dependencies & { endpoint?: string }): Promise<number> {
  const { log, endpoint } = deps;
  const write = (text: string) => log(text.trimEnd());
  const command = new Command('npm run test:aws --')
    .description('deploy the orders example, check its routing, change a rule under traffic, and destroy it')
    .requiredOption('--account <id>', 'the account that your credentials must belong to', accountId)
    .requiredOption('--create-resources', 'agree that it creates resources there, which AWS bills')
    .option('--region <region>', 'default: AWS_REGION, or the region of AWS_PROFILE')
    .showHelpAfterError()
    .configureOutput({ writeOut: write, writeErr: write })
    .exitOverride();
  try {
    const { account, region } = command.parse(args, { from: 'user' }).opts();
    const aws = connect({ region, endpoint });
    const { Account } = await aws.client('sts', STSClient).send(new GetCallerIdentityCommand({}));
    if (Account !== account)
      throw new Error(
        `Your credentials are of account ${Account}, not ${account}. Set AWS_PROFILE, or correct --account.`,
      );
    const problems = await runScenario(aws, { account, region: await aws.sqs.config.region() }, deps);
    log(
      problems.length > 0
        ? `FAILED, with ${problems.length} wrong.`
        : `Passed ${aws.endpoint ? `at ${aws.endpoint}` : 'on AWS'}.`,
    );
    return problems.length > 0 ? 1 : 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode && 2;
    log(messageOf(error));
    return 2;
  }
}
