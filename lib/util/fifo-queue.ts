interface Link<T> {
  readonly item: T;
  next?: Link<T>;
}

/** First in, first out. An array's `shift` takes time in proportion to its length, once that is large. */
export class FifoQueue<T> {
  size = 0;
  private head: Link<T> | undefined;
  private tail: Link<T> | undefined;

  get first(): T | undefined {
    return this.head?.item;
  }

  push(item: T): void {
    const link = { item };
    if (this.tail) this.tail.next = link;
    else this.head = link;
    this.tail = link;
    this.size++;
  }

  shift(): T | undefined {
    const { head } = this;
    if (!head) return undefined;
    this.head = head.next;
    if (!this.head) this.tail = undefined;
    this.size--;
    return head.item;
  }
}
