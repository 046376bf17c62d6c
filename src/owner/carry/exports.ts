/** An export copies the tables in one transaction. The copy is then read a page at a time, while the gateway goes on. */
import { sql } from 'drizzle-orm';
import { encodeBase64 } from 'hono/utils/encode';
import type { Hub } from '../../gateway/hub.ts';
import { invalid } from '../../notion/errors.ts';
import type { Upload } from '../../notion/uploads.ts';
import { Scratch } from '../../store/scratch.ts';
import { forExport, storedConnections } from './credentials.ts';
import { FORMAT, type Manifest, type Page, type Row } from './format.ts';
import { CARRIED } from './tables.ts';
import { revokeForMove } from './withdrawn.ts';

const PAGE_CHARACTERS = 1_000_000;
const CHUNK_BYTES = 250_000;
/** Only the log's rows are known to be short. */
const LOG_ROWS_AT_ONCE = 200;
const CHUNKS = 'upload_chunks';

export interface ExportTerms {
  /** Made from the passphrase by the command, which has the memory and the time for that. */
  lock?: { key: string; salt: string };
  keyRoute?: string;
  /** The OAuth integration that people sign in with. */
  signInClient?: string;
}

interface Chunk {
  upload: string;
  part: number;
  position: number;
  size: number;
}

function changedMeanwhile(what: string): Error {
  return invalid(`${what} changed during the export. Run it again.`);
}

export class Exports {
  /** The part that is being read, which may have come from a bucket. */
  private reading: { name: string; bytes: Blob } | undefined;

  constructor(private readonly hub: Hub) {}

  async begin(
    actor: string,
    { lock, keyRoute, signInClient }: ExportTerms,
  ): Promise<{ id: string; manifest: Manifest }> {
    const { store, clock, audit, ledger } = this.hub;
    const stored = storedConnections(this.hub);
    const connections = await forExport(this.hub, stored, lock?.key, signInClient);
    if (JSON.stringify(stored) !== JSON.stringify(storedConnections(this.hub))) throw changedMeanwhile('A connection');
    const scratch = Scratch.begin(store, clock.now());
    const tables = store.commit(() => {
      audit.record({ actor, action: 'export', verdict: 'configured', detail: `with${lock ? '' : 'out'} credentials` });
      return [...CARRIED].map(([name, carried]) => {
        const columns = [...carried.columns.keys()];
        if (name !== CHUNKS) scratch.copy(name, columns, carried.where);
        return { name, columns, rows: name === CHUNKS ? this.chunksIn(scratch).length : scratch.count(name) };
      });
    });
    ledger.noteCarried();
    const exportedAt = new Date(clock.now()).toISOString();
    const about = { postern: 'export' as const, format: FORMAT, exportedAt, keyRoute, salt: lock?.salt };
    return { id: scratch.id, manifest: { ...about, connections, tables } };
  }

  /** The rows after the first `from`: at least one, and about a megabyte. */
  async page(id: string, table: string, from: number): Promise<Page> {
    const { store } = this.hub;
    const scratch = Scratch.resume(store, id);
    if (!CARRIED.has(table)) throw invalid(`An export has no table "${table}".`);
    const chunks = table === CHUNKS ? this.chunksIn(scratch) : undefined;
    const limit = table === 'audit' ? LOG_ROWS_AT_ONCE : 1;
    const after = (count: number): Row[] | Promise<Row[]> =>
      chunks
        ? Promise.all(chunks.slice(count, count + 1).map((chunk) => this.rowOf(id, chunk)))
        : store.db.values<Row>(sql`select * from ${scratch.table(table)} where rowid > ${count} limit ${limit}`);
    const rows: Row[] = [];
    for (let size = 0; size < PAGE_CHARACTERS; ) {
      const more = await after(from + rows.length);
      if (more.length === 0) break;
      rows.push(...more);
      size += JSON.stringify(more).length;
    }
    return { table, rows };
  }

  /** Once the file is safe: leaves this gateway with nothing that it could send, and no key that could add more. */
  handOver(id: string, actor: string): { closed: number; revoked: number } {
    const { store, ledger, decisions, audit } = this.hub;
    const scratch = Scratch.resume(store, id);
    const open = ledger.open();
    const differs = (one: unknown, other: unknown): boolean =>
      store.db.values(sql`select * from ${one} except select * from ${other} limit 1`).length > 0;
    const hasChanged = ['changes', 'steps', 'agents', 'rules', 'uploads'].some((name) => {
      const [live, copy] = [sql.identifier(name), scratch.table(name)];
      return differs(live, copy) || differs(copy, live);
    });
    if (hasChanged || open.some((change) => !decisions.isAtRest(change)))
      throw invalid(
        'The gateway was at work during the export. Stop its agents, let what is approved land, and try again.',
      );
    decisions.close(open, 'rejected', actor, 'Moved to another gateway, and decided there.');
    return store.commit(() => {
      const revoked = revokeForMove(this.hub, actor);
      audit.record({ actor, action: 'export.move', verdict: 'configured' });
      return { closed: open.length, revoked };
    });
  }

  private chunksIn(scratch: Scratch): Chunk[] {
    const held = sql`select id, upload from ${scratch.table('uploads')} where attached_as is null`;
    return this.hub.store.db.values<[string, string]>(held).flatMap(([upload, json]) =>
      (JSON.parse(json) as Upload).parts.flatMap((size, part) =>
        Array.from({ length: Math.ceil((size ?? 0) / CHUNK_BYTES) }, (_, index) => {
          return { upload, part, position: index * CHUNK_BYTES, size: size ?? 0 };
        }),
      ),
    );
  }

  private async rowOf(id: string, { upload, part, position, size }: Chunk): Promise<Row> {
    const { uploads } = this.hub;
    const name = `${id} ${upload} ${part}`;
    const known = this.reading?.name === name ? this.reading.bytes : undefined;
    const isHeld = uploads.find(upload)?.attachedAs === null;
    const bytes = known ?? (isHeld ? await uploads.part(upload, part, null) : undefined);
    if (bytes?.size !== size) throw changedMeanwhile('An upload');
    const end = position + CHUNK_BYTES;
    this.reading = end < size ? { name, bytes } : undefined;
    return [upload, part, position, encodeBase64(await bytes.slice(position, end).arrayBuffer())];
  }
}
