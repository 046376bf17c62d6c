/**
 * Each key has its own record of what it has read, so that a person's edit which one has seen is still news to the others.
 * For what a key never read itself, the keys that minted it stand in, and then the agent's other keys.
 */
import type { Agent } from '../access/agents.ts';
import { type Keys, keyId, recordOfKey } from '../access/keys.ts';
import type { Change } from './change.ts';

export type Reader = Pick<Agent, 'name' | 'session' | 'helpers'>;

/** Holds what any of an agent's passing keys read last, and outlives them. */
export function commonRecord(agent: string): string {
  return `${agent} *`;
}

/** The agent's lasting key has the agent's name for its record. */
export function ownRecord({ name, session, helpers }: Reader): string {
  const id = helpers.at(-1) ?? session;
  return id ? recordOfKey(name, id) : name;
}

export function recordsWrittenBy(reader: Reader): string[] {
  const own = ownRecord(reader);
  return own === reader.name ? [own] : [own, commonRecord(reader.name)];
}

/** Where two hold the same field, the later counts. */
export function recordsReadBy({ name, session, helpers }: Reader): string[] {
  const root = session ? [name, commonRecord(name), recordOfKey(name, session)] : [commonRecord(name), name];
  return [...root, ...helpers.map((id) => recordOfKey(name, id))];
}

export function writerOf({ agent, about }: Change): Reader {
  return { name: agent, session: about.session, helpers: about.helpers ?? [] };
}

/** All records of a change's agent, each with whether the key that made the change writes to it. */
export function recordsAround(change: Change, keys: Keys): [record: string, isWriters: boolean][] {
  const { agent } = change;
  const writers = recordsWrittenBy(writerOf(change));
  const passing = keys.of(agent).flatMap((key) => (key.expiresAt === null ? [] : recordOfKey(agent, keyId(key))));
  return [agent, commonRecord(agent), ...passing].map((record) => [record, writers.includes(record)]);
}
