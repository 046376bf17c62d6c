import { type Change, idsIn, type Step } from './change.ts';

/** The steps that have not landed, by each id that they name. */
export class Naming {
  /** Most ids have one step, and a set for each would take more memory than its block does. */
  private readonly byId = new Map<string, Step | Set<Step>>();
  private readonly changes = new WeakMap<Step, Change>();

  add(change: Change, step: Step): void {
    if (step.state === 'done') return;
    this.changes.set(step, change);
    for (const id of idsIn(step.operation)) {
      const known = this.byId.get(id);
      if (known instanceof Set) known.add(step);
      else this.byId.set(id, known ? new Set([known, step]) : step);
    }
  }

  delete(step: Step): void {
    if (!this.changes.delete(step)) return;
    for (const id of idsIn(step.operation)) {
      const known = this.byId.get(id);
      if (known instanceof Set) known.delete(step);
      if (!(known instanceof Set) || known.size === 0) this.byId.delete(id);
    }
  }

  find(ids: readonly string[]): Map<Step, Change> {
    const found = new Map<Step, Change>();
    for (const id of ids) {
      const known = this.byId.get(id) ?? new Set<Step>();
      for (const step of known instanceof Set ? known : [known]) found.set(step, this.changes.get(step) as Change);
    }
    return found;
  }
}
