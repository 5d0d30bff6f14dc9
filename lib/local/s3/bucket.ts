// A bucket's objects, in memory. A page of a listing costs the same however many objects there are.

import { OrderedSet } from '@js-sdsl/ordered-set';
import type { Policy } from '../iam/policy';

export interface StoredObject {
  readonly key: string;
  readonly body: Buffer;
  readonly etag: string;
  readonly modifiedAt: Date;
  /** What a read gives back: the content type and encoding, and the user's metadata. */
  readonly headers: Readonly<Record<string, string>>;
  readonly keyId: string | undefined;
}

/** S3 sorts by UTF-8 bytes. Here each byte is one character, so that `<` does the same. */
const sortKey = (key: string): string => Buffer.from(key).toString('latin1');
/** No UTF-8 text holds this byte, so it sorts after every key with a given start. */
const LAST = '\xff';

export class Bucket {
  readonly arn: string;
  policy: Policy | undefined;
  keyId: string | undefined;
  private readonly objects = new Map<string, StoredObject>();
  private readonly order = new OrderedSet<string>();

  constructor(readonly name: string) {
    this.arn = `arn:aws:s3:::${name}`;
  }

  get(key: string): StoredObject | undefined {
    return this.objects.get(sortKey(key));
  }

  put(object: StoredObject): void {
    this.objects.set(sortKey(object.key), object);
    this.order.insert(sortKey(object.key));
  }

  delete(key: string): void {
    if (this.objects.delete(sortKey(key))) this.order.eraseElementByKey(sortKey(key));
  }

  /** In key order. The keys that share a folder under `delimiter` give one entry, which has no object. */
  *list(prefix: string, after: string, delimiter: string): Generator<{ name: string; object?: StoredObject }> {
    const [start, past] = [sortKey(prefix), sortKey(after)];
    let at = past < start ? this.order.lowerBound(start) : this.order.upperBound(past);
    while (!at.equals(this.order.end()) && at.pointer.startsWith(start)) {
      const object = this.objects.get(at.pointer) as StoredObject;
      const cut = delimiter ? object.key.indexOf(delimiter, prefix.length) : -1;
      const name = cut < 0 ? object.key : object.key.slice(0, cut + delimiter.length);
      if (name !== after) yield cut < 0 ? { name, object } : { name };
      at = cut < 0 ? at.next() : this.order.upperBound(sortKey(name) + LAST);
    }
  }
}
