import { Option } from 'commander';
import { splitStops } from '../../routes/slip';

export function slipOption(): Option {
  return new Option('--slip <stops>', 'routing slip: the stops in order, separated by commas').argParser(splitStops);
}
