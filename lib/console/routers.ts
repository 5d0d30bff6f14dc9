// The routers that a console shows, and the clients that reach them.

import type { Manifest } from '../formats/directory';
import { type Aws, type AwsOptions, connect, REDRIVE_USER_AGENT } from '../operations/connection/aws';
import { type DeployedRouter, findRouters, type RouterSelector } from '../operations/deployed/find-router';
import type { TableOptions } from '../operations/deployed/table';
import type { ScanOptions } from '../operations/queues/scan';
import { suggestion } from '../util/suggestion';
import { quote } from '../util/text';

export interface RouterOptions {
  readonly aws: AwsOptions;
  readonly stacks: readonly RouterSelector[];
  /** In place of the deployed table, which cannot be read if it has `test` functions. */
  tableOf?(manifest: Manifest): TableOptions['table'];
  readonly waits?: Omit<ScanOptions, 'signal'> | undefined;
}

export interface Target extends Pick<TableOptions, 'table'> {
  /** Its name, after its stack's if two have the same. */
  readonly id: string;
  readonly aws: Aws;
  readonly manifest: DeployedRouter;
  readonly waits: RouterOptions['waits'];
  /** Those that aim a command at it. */
  readonly flags: Readonly<Record<string, string | undefined>>;
}

export class Routers {
  private aws: Aws | undefined;

  constructor(private readonly options: RouterOptions) {}

  /** The stacks are read each time, as a deploy may have changed them. */
  async all(): Promise<Target[]> {
    const { stacks, waits, aws: flags } = this.options;
    this.aws ??= connect({ ...flags, userAgent: REDRIVE_USER_AGENT });
    const { aws } = this;
    const found = await Promise.all(stacks.map((selector) => findRouters(aws, selector))).catch((error) => {
      // Clients keep their credentials. After a new sign-in, the next try must find those.
      this.aws = undefined;
      throw error;
    });
    const manifests = found.flat();
    return manifests.map((manifest) => {
      const { routerName: router, stackName: stack } = manifest;
      const isShared = manifests.some((other) => other !== manifest && other.routerName === router);
      return {
        id: isShared ? `${stack}/${router}` : router,
        aws,
        manifest,
        waits,
        table: this.options.tableOf?.(manifest),
        flags: { stack, router, profile: flags.profile, region: flags.region, endpoint: aws.endpoint },
      };
    });
  }

  async find(id: string): Promise<Target> {
    const all = await this.all();
    const found = all.find((target) => target.id === id);
    if (found) return found;
    throw new Error(
      `There is no router ${quote(id)}. ${suggestion(
        id,
        all.map((target) => target.id),
      )}`,
    );
  }
}
