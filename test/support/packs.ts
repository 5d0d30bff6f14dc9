import { PackWriter } from '../../lib/formats/pack-writer';

export function writePacks(header, held, maxBytes, counted?) {
  const writer = new PackWriter(maxBytes);
  for (const [at, each] of held.entries()) writer.add(at, each, counted);
  return writer.packs(header);
}
