// The flags that the commands which call AWS have in common.

import { type Command, InvalidArgumentError } from 'commander';
import type { AwsOptions } from '../../operations/connection/aws';
import type { RouterSelector } from '../../operations/deployed/find-router';
import { LOCAL_STACK } from '../../operations/deployed/local-stack';
import { printError } from '../terminal/output';

export type AwsFlags = AwsOptions & { readonly json?: boolean };
export type StackFlags = AwsFlags & RouterSelector;

export function withAwsOptions(command: Command, jsonHelp = 'print the result as one line of JSON'): Command {
  return command
    .option('--profile <name>', 'AWS profile (overrides AWS_PROFILE)')
    .option('--region <name>', "AWS region (overrides AWS_REGION and the profile's region)")
    .option('--endpoint <url>', 'endpoint URL (overrides AWS_ENDPOINT_URL)', parseUrl)
    .option('--json', jsonHelp)
    .hook('preAction', (running) => void running.setOptionValue('notify', printError));
}

export function withStackOptions(command: Command, jsonHelp?: string): Command {
  command
    .option('--stack <name>', `CloudFormation stack (default with an endpoint: ${LOCAL_STACK})`)
    .option('--router <name>', 'routerName or construct path, if the stack has several routers');
  return withAwsOptions(command, jsonHelp);
}

function parseUrl(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Give a URL such as http://127.0.0.1:4588.');
}

/** For a command that can work offline. Only a flag makes it call AWS: the environment alone does not. */
export function namesStack({ stack, endpoint, router }: StackFlags): boolean {
  return (stack ?? endpoint ?? router) !== undefined;
}
