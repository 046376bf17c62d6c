/** The values of `changes.state`. */
export type State =
  'pending' | 'approved' | 'applied' | 'rejected' | 'withdrawn' | 'conflict' | 'failed' | 'uncertain' | 'undone';

/** Approved, and stopped until the owner does something about it. */
export const STALLED: readonly State[] = ['conflict', 'failed', 'uncertain'];
export const OPEN: readonly State[] = ['pending', 'approved', ...STALLED];
