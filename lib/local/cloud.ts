import { withLocalApiUrls } from './apigateway/api';
import type { Connection } from './apigateway/connection';
import { Stacks } from './cloudformation/stacks';
import { Alarms } from './cloudwatch/alarms';
import { Metrics } from './cloudwatch/metrics';
import type { Faults, RuntimeEvent } from './events';
import { Access } from './iam/access';
import type { LocalFunction } from './lambda/function';
import type { Mapping } from './lambda/mapping';
import type { Topic } from './sns/topic';
import type { Queue } from './sqs/queue';

/** What the services share: the resources that one service reaches in another, by ARN. */
export class Cloud {
  endpoint = '';
  readonly faults: Faults = {};
  readonly queues = new Map<string, Queue>();
  readonly topics = new Map<string, Topic>();
  readonly functions = new Map<string, LocalFunction>();
  readonly mappings = new Set<Mapping>();
  /** By connection id. */
  readonly sockets = new Map<string, Connection>();
  readonly access: Access = new Access(this);
  readonly metrics = new Metrics();
  readonly alarms: Alarms = new Alarms(this);
  readonly stacks = new Stacks((text) => withLocalApiUrls(text, this.endpoint));

  constructor(
    readonly emit: (event: RuntimeEvent) => void,
    readonly maxVisibilitySeconds: number | undefined,
  ) {}
}
