/** A write to a service other than Notion. Its fields are what is shown in review, and all that is sent. */

export interface Value {
  /** What the service takes: text, a number, an id, a sorted list of ids, or null for empty. */
  value: unknown;
  /** The same in words, such as the name that goes with an id. */
  text: string;
}

export type Values = Record<string, Value>;

/** An object as the service has it. */
export interface Snapshot {
  fields: Values;
  /** Changes whenever the object does. It tells a write that was lost from one that a person took back. */
  version?: string;
  url?: string;
  /** What people call it, such as ENG-12. */
  name?: string;
}

export interface Call {
  kind: 'create' | 'comment' | 'update';
  /** What is changed. For something new, an id made by Postern, by which it is found again if the reply is lost. */
  id: string;
  summary: string;
  /** What it is reviewed under. */
  subject: { id: string; title: string; url?: string };
  fields: Record<string, Value & { label: string }>;
  /** For rules: where it is, such as its team. A second place is where it moves to. */
  places?: { id: string; title: string }[];
  /** For an update: those fields as the agent last read them. */
  base?: Values;
  /** For something new: its writer can take it back. */
  removable?: boolean;
  /** Makes an update the undo of a call of this kind. Its one field is `presence`. */
  removes?: 'create' | 'comment';
}

export const REMOVED: Value = { value: null, text: 'removed' };

/** Something new that is still there, with the ids of what has been added to it. Any difference is a conflict. */
export function presence(version: string | undefined, text: string, added: readonly string[] = []): Value {
  return { value: [version ?? null, ...added], text };
}

/** How far a call has got. It is kept in its change's outcome. */
export interface Delivery {
  /** Written before the call goes out, and taken back only when it certainly was not saved. */
  sent?: { at: number; version?: string; attempts: number };
  /** Takes the place of the call's base, after the agent's own earlier change or the owner's "apply anyway". */
  base?: Values;
  /** For an update: what it replaced. */
  replaced?: Values;
  saved?: Snapshot;
}

export function isSame(one: Value | undefined, other: Value | undefined): boolean {
  return JSON.stringify(one?.value ?? null) === JSON.stringify(other?.value ?? null);
}

export function only(values: Values, names: readonly string[]): Values {
  return Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name)));
}

/** The fields as the service takes them. */
export function inputOf({ fields }: Call): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).map(([name, { value }]) => [name, value]));
}

/** Names an object in the record of what agents have read. */
export function servedKey(connection: number, id: string): string {
  return `${connection} ${id}`;
}
