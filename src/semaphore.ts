/** A part of a semaphore's capacity. */
export interface Share {
  /** Takes effect at once, even if that goes over the capacity. 0 gives it back, and may be repeated. */
  resize(weight: number): void;
}

/** First come, first served. What weighs more than the whole capacity goes alone. */
export class Semaphore {
  private used = 0;
  private readonly waiting: { weight: number; admit(share: Share): void }[] = [];

  constructor(private readonly capacity: number) {}

  take(weight: number): Promise<Share> {
    return new Promise((admit) => {
      // What weighs nothing holds nobody up.
      this.waiting[weight > 0 ? 'push' : 'unshift']({ weight, admit });
      this.admitNext();
    });
  }

  private admitNext(): void {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      if (this.used > 0 && next.weight > 0 && this.used + next.weight > this.capacity) return;
      this.waiting.shift();
      let held = next.weight;
      this.used += held;
      next.admit({
        resize: (weight) => {
          this.used += weight - held;
          held = weight;
          this.admitNext();
        },
      });
    }
  }
}
