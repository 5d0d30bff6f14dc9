// The flags that choose messages, or say how they are sent.

import { Option } from 'commander';
import { splitStops } from '../../routes/slip';
import { collect, numberParser } from './parsers';

export function typeOption(): Option {
  return new Option('--type <value>', 'only messages of this type, or (none); may be repeated').argParser(collect);
}

export function reasonOption(): Option {
  return new Option('--reason <code>', 'only messages parked for this reason, or (none); may be repeated').argParser(
    collect,
  );
}

export function idOption(): Option {
  return new Option('--id <id>', 'only messages with this sns-router.id or SNS message id; may be repeated').argParser(
    collect,
  );
}

export function rateOption(): Option {
  const parse = numberParser(0.01, 999_999.99, 'Give messages per second, from 0.01 to 999999.', /^\d+(\.\d\d?)?$/);
  return new Option('--rate <number>', 'maximum messages per second').argParser(parse);
}

export function slipOption(): Option {
  return new Option('--slip <stops>', 'routing slip: the stops in order, separated by commas').argParser(splitStops);
}
