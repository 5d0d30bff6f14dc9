// The routers of one app must not forward in a circle. Across apps, the hop count ends it (router/hops.ts).

import { Stack, Stage, Token } from 'aws-cdk-lib';
import { CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { fail } from '../access/access';

interface Edge {
  readonly from: string;
  readonly to: string;
  readonly target: Construct;
}

const edgesByApp = new WeakMap<Construct, Edge[]>();

/** Records that `target` forwards from one topic to another, unless that closes a cycle. */
export function refuseCycle(target: Construct, from: ITopic, to: ITopic): void {
  const app = target.node.root;
  const edges = edgesByApp.get(app) ?? [];
  edgesByApp.set(app, edges);
  const added = { from: identity(from), to: identity(to), target };
  edges.push(added);

  // A map visits what is added while it is iterated, which makes this a breadth-first search.
  const paths = new Map([[added.to, [added]]]);
  for (const [topic, path] of paths) {
    if (topic === added.from) {
      const cycle = [...path, added].map((edge) => edge.target.node.path).join(' → ');
      fail(target, `These destinations form a cycle: ${cycle}. Remove one, or route straight to the last queue.`);
    }
    for (const edge of edges) if (edge.from === topic && !paths.has(edge.to)) paths.set(edge.to, [...path, edge]);
  }
}

/** The same for a topic and for an import of it, by its ARN's token or by its name. */
function identity(given: ITopic): string {
  const isOriginal = (each: Construct): each is ITopic & Construct =>
    each.node.defaultChild instanceof CfnTopic && (each as Partial<ITopic>).topicArn === given.topicArn;
  const topic = given.node.root.node.findAll().find(isOriginal) ?? given;
  const resource = topic.node.defaultChild;
  const name: unknown = resource instanceof CfnTopic ? Stack.of(topic).resolve(resource.topicName) : topic.topicName;
  if (typeof name !== 'string' || Token.isUnresolved(name)) return topic.topicArn;
  const { account, region } = topic.env;
  // Two stages that name no environment may well be deployed to different ones.
  const stage = Token.isUnresolved(account) || Token.isUnresolved(region) ? Stage.of(topic)?.node.path : '';
  return [stage, account, region, name].join(' ');
}
