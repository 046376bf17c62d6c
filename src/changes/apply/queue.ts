import type { Change } from '../change.ts';
import type { Claims } from './claims.ts';

interface Place {
  change: Change;
  rank: number;
  /** How many of those that it waits for are still there. */
  ahead: number;
  behind: Place[];
}

/** Who waits for whom. A change that leaves frees those behind it, at no cost for the rest. */
export class Queue {
  private readonly places = new Map<string, Place>();
  /** For each claim: the last to hold it exclusively, and those that have shared it since. */
  private readonly holders = new Map<string, { exclusive: Place[]; shared: Place[] }>();
  /** Those that wait for nothing, in the order in which they joined. */
  private readonly front: Place[] = [];

  find(id: string): Change | undefined {
    return this.places.get(id)?.change;
  }

  *ready(): Generator<Change> {
    for (const { change } of this.front) yield change;
  }

  /** All join before any leaves, and after the changes that they need. */
  join(change: Change, { exclusive, shared }: Claims): void {
    const place: Place = { change, rank: this.places.size, ahead: 0, behind: [] };
    const ahead = new Set(change.about.needs.flatMap((id) => this.places.get(id) ?? []));
    for (const key of new Set(shared)) {
      const holders = this.holders.get(key) ?? { exclusive: [], shared: [] };
      for (const other of holders.exclusive) ahead.add(other);
      holders.shared.push(place);
      this.holders.set(key, holders);
    }
    for (const key of exclusive) {
      for (const other of Object.values(this.holders.get(key) ?? {}).flat() as Place[]) ahead.add(other);
      this.holders.set(key, { exclusive: [place], shared: [] });
    }
    ahead.delete(place);
    for (const other of ahead) other.behind.push(place);
    place.ahead = ahead.size;
    this.places.set(change.id, place);
    if (place.ahead === 0) this.front.push(place);
  }

  /** Returns false if it was not at the front, where leaving would lose the order of the others. */
  leave(change: Change): boolean {
    const index = this.front.findIndex((place) => place.change === change);
    if (index < 0) return false;
    const [left] = this.front.splice(index, 1);
    this.places.delete(change.id);
    for (const place of left?.behind ?? []) {
      place.ahead -= 1;
      if (place.ahead === 0) this.front.splice(this.front.findLastIndex(({ rank }) => rank < place.rank) + 1, 0, place);
    }
    return true;
  }
}
