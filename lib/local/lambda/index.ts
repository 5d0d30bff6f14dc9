import { randomUUID } from 'node:crypto';
import { quote } from '../../util/text';
import { attachment, type Provider, type Service } from '../service';
import { CodeStore } from './code';
import { type FunctionProperties, LocalFunction, type Permission } from './function';
import { type LambdaDependencies, Mapping, type MappingProperties } from './mapping';

export function lambda(deps: LambdaDependencies): Service {
  const code = new CodeStore();
  const mappings = new Set<Mapping>();
  const stop = (mapping: Mapping) => mapping.stop().then(() => mappings.delete(mapping));

  const localFunction: Provider<FunctionProperties> = {
    replacedOn: ['FunctionName'],
    create(properties, context) {
      const name = properties.FunctionName ?? context.generateName(64);
      const created = new LocalFunction(deps, name, properties, code.unpack(properties.Code, context));
      if (deps.functions.has(created.arn)) throw new Error(`The function ${quote(name)} already exists.`);
      deps.functions.set(created.arn, created);
      return {
        ref: name,
        attributes: { Arn: created.arn },
        update: (next, nextContext) => created.update(next, code.unpack(next.Code, nextContext)),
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
  };

  const permission = attachment<Permission & { FunctionName: string }>((properties) => {
    const { permissions } = deps.functions.find(properties.FunctionName);
    permissions.add(properties);
    return () => permissions.delete(properties);
  });

  return {
    resources: {
      'AWS::Lambda::Function': localFunction,
      'AWS::Lambda::EventSourceMapping': mapping,
      'AWS::Lambda::Permission': permission,
    },
    busy: () =>
      [...mappings].some(({ busy }) => busy) || [...deps.functions.values()].some(({ running }) => running > 0),
    async close() {
      await Promise.all([...[...mappings].map(stop), ...[...deps.functions.values()].map((each) => each.close())]);
      code.close();
    },
  };
}
