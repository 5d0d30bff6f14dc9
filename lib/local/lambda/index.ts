import { randomUUID } from 'node:crypto';
import { quote } from '../../util/text';
import { unsupported } from '../account';
import { attachment, neverRuns, type Provider, type ResourceContext, type Service } from '../service';
import type { Queue } from '../sqs/queue';
import { asynchronousSettings } from './asynchronous';
import { CodeStore } from './code';
import { type FunctionProperties, LocalFunction, type Permission } from './function';
import { Holds } from './holds';
import { type Handler, inProcess } from './in-process';
import { invokeApi } from './invoke';
import { type LambdaDependencies, Mapping, type MappingProperties } from './mapping';
import { versions } from './versions';

export interface LambdaService extends Service {
  /** Gives a queue's messages to a handler in this process, in place of any function. Returns how to undo that. */
  attach(queue: Queue, handler: Handler): () => Promise<void>;
  /** A sentence for each piece of work that has not ended. */
  pending(): string[];
  /** A sentence for each queue that holds messages for a consumer that was skipped. */
  stranded(): string[];
  /** Ends the queues' delays, and the routers' holds as `endHolds` does. */
  skipDelays(): void;
  /** Once no other work is left, runs the drift check of each router that holds messages, and then its verifier. */
  endHolds(): void;
  /** Resolves when the invocations that have begun by now have ended. */
  invocationsEnded(): Promise<unknown>;
  /** Runs every router's drift check once. */
  runChecks(): Promise<void>;
}

export function lambda(deps: LambdaDependencies): LambdaService {
  const code = new CodeStore();
  const mappings = new Set<Mapping>();
  const stop = (mapping: Mapping) => mapping.stop().then(() => mappings.delete(mapping));

  const closing = new AbortController();
  const { layers, resources } = versions(deps.functions, code);
  const isFed = (queue: Queue) => [...mappings].some((each) => each.queue === queue && each.enabled);
  const holds = new Holds(deps, mappings);
  const holdTimer = deps.holdMs === undefined ? undefined : setInterval(() => holds.end(), deps.holdMs);
  const isRunning = () => [...deps.functions.values()].some(({ running }) => running > 0);
  const endHolds = () => {
    if (!isRunning() && ![...mappings].some(({ busy, isHold }) => busy && !isHold)) holds.end();
  };
  const detachers = new Map<Queue, () => Promise<void>>();

  function unpack(
    { Runtime = 'of a container image', Code, Layers = [] }: FunctionProperties,
    context: ResourceContext,
  ) {
    if (!Runtime.startsWith('nodejs')) throw unsupported(`the function runtime ${Runtime}`);
    return code.withLayers(
      code.unpack(Code, context),
      Layers.flatMap((arn) => layers.get(arn) ?? []),
    );
  }

  const localFunction: Provider<FunctionProperties> = {
    replacedOn: ['FunctionName'],
    create(properties, context) {
      const name = properties.FunctionName ?? context.generateName(64);
      const created = new LocalFunction(deps, name, properties, unpack(properties, context));
      if (deps.functions.has(created.arn)) throw new Error(`The function ${quote(name)} already exists.`);
      deps.functions.set(created.arn, created);
      return {
        ref: name,
        attributes: { Arn: created.arn },
        update: (next, nextContext) => created.update(next, unpack(next, nextContext)),
        remove: () => deps.functions.delete(created.arn) && created.close(),
      };
    },
  };

  const mapping: Provider<MappingProperties> = {
    replacedOn: ['EventSourceArn'],
    create(properties) {
      const id = randomUUID();
      let current = new Mapping(deps, properties);
      mappings.add(current);
      return {
        ref: id,
        attributes: { Id: id },
        update(next) {
          const previous = current;
          current = new Mapping(deps, next);
          mappings.add(current);
          void stop(previous);
        },
        remove: () => stop(current),
      };
    },
    watchSkipped: ({ EventSourceArn, Enabled }, description) =>
      Enabled === false ? undefined : deps.skippedReaders.add(EventSourceArn, description),
  };

  const permission = attachment<Permission & { FunctionName: string }>((properties) => {
    const { permissions } = deps.functions.find(properties.FunctionName);
    permissions.add(properties);
    return () => permissions.delete(properties);
  });

  return {
    api: invokeApi(deps),
    resources: {
      ...resources,
      ...neverRuns<{ Source: string }>('AWS::Pipes::Pipe', ({ Source }, description) =>
        deps.skippedReaders.add(Source, description),
      ),
      'AWS::Lambda::EventInvokeConfig': asynchronousSettings(deps.functions),
      'AWS::Lambda::Function': localFunction,
      'AWS::Lambda::EventSourceMapping': mapping,
      'AWS::Lambda::Permission': permission,
    },
    busy: () => [...mappings].some(({ busy }) => busy) || isRunning(),
    endHolds,
    invocationsEnded: () =>
      Promise.allSettled([...deps.functions.values()].flatMap(({ invocations }) => [...invocations])),
    runChecks: () => holds.runChecks(),
    attach(queue, handler) {
      void detachers.get(queue)?.();
      const consumer = inProcess(deps, queue, handler, closing.signal);
      const properties = {
        EventSourceArn: queue.arn,
        FunctionName: consumer.name,
        FunctionResponseTypes: ['ReportBatchItemFailures'],
      };
      const own = isFed(queue) ? undefined : new Mapping(deps, properties, consumer);
      if (own) mappings.add(own);
      deps.attached.set(queue.arn, consumer);
      const detach = async () => {
        if (deps.attached.get(queue.arn) === consumer) deps.attached.delete(queue.arn);
        if (own) await stop(own);
      };
      detachers.set(queue, detach);
      return detach;
    },
    pending: () => [
      ...[...mappings]
        .filter(({ busy }) => busy)
        .map(({ queue, target }) => `The queue ${queue.name} has ${queue.depth().all} left for ${target.name}.`),
      ...[...deps.functions.values()].filter(({ running }) => running > 0).map(({ name }) => `${name} is running.`),
    ],
    stranded: () =>
      [...deps.queues.values()].flatMap((queue) =>
        (queue.depth().all > 0 && !isFed(queue) ? deps.skippedReaders.of(queue.arn) : []).map(
          (description) => `A message in the queue ${queue.name} would reach ${description}`,
        ),
      ),
    skipDelays() {
      for (const { queue, enabled, isHold } of mappings) if (enabled && !isHold) queue.skipDelays();
      endHolds();
    },
    async close() {
      closing.abort();
      clearInterval(holdTimer);
      await Promise.all([...[...mappings].map(stop), ...[...deps.functions.values()].map((each) => each.close())]);
      code.close();
    },
  };
}
