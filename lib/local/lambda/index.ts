import { randomUUID } from 'node:crypto';
import { quote } from '../../util/text';
import type { Cloud } from '../cloud';
import { attachment, type Provider, type Service } from '../service';
import { CodeStore } from './code';
import { type FunctionProperties, findFunction, LocalFunction, type Permission } from './function';
import { Mapping, type MappingProperties } from './mapping';

export function lambda(cloud: Cloud): Service {
  const code = new CodeStore();

  const localFunction: Provider<FunctionProperties> = {
    replacedOn: ['FunctionName'],
    create(properties, context) {
      const name = properties.FunctionName ?? context.generateName(64);
      const created = new LocalFunction(cloud, name, properties, code.unpack(properties.Code, context));
      if (cloud.functions.has(created.arn)) throw new Error(`The function ${quote(name)} already exists.`);
      cloud.functions.set(created.arn, created);
      return {
        ref: name,
        attributes: { Arn: created.arn },
        update: (next, nextContext) => created.update(next, code.unpack(next.Code, nextContext)),
        remove: () => cloud.functions.delete(created.arn) && created.close(),
      };
    },
  };

  const mapping: Provider<MappingProperties> = {
    replacedOn: ['EventSourceArn'],
    create(properties) {
      const id = randomUUID();
      let current = new Mapping(cloud, properties);
      current.start();
      return {
        ref: id,
        attributes: { Id: id },
        update(next) {
          const previous = current;
          current = new Mapping(cloud, next);
          void previous.stop();
          current.start();
        },
        remove: () => current.stop(),
      };
    },
  };

  const permission = attachment<Permission & { FunctionName: string }>((properties) => {
    const { permissions } = findFunction(cloud, properties.FunctionName);
    permissions.add(properties);
    return () => permissions.delete(properties);
  });

  return {
    resources: {
      'AWS::Lambda::Function': localFunction,
      'AWS::Lambda::EventSourceMapping': mapping,
      'AWS::Lambda::Permission': permission,
    },
    async close() {
      const stopped = [...cloud.mappings].map((open) => open.stop());
      await Promise.all([...stopped, ...[...cloud.functions.values()].map((open) => open.close())]);
      code.close();
    },
  };
}
