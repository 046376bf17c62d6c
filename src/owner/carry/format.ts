/**
 * An export: gzip around lines of JSON. The first line is the manifest, and each later one is a page of one table's rows.
 * A release that changes what a carried table holds raises `FORMAT`, and goes on reading every earlier one.
 */
import { z } from 'zod';
import { invalid } from '../../notion/errors.ts';
import { validate } from '../../notion/requests/common.ts';

export const FORMAT = 2;

const manifestSchema = z.strictObject({
  postern: z.literal('export'),
  format: z.int().min(1),
  exportedAt: z.iso.datetime(),
  /** Set by a host whose keys carry the way to their owner. */
  keyRoute: z.string().optional(),
  /** Set if there is a passphrase. */
  salt: z.string().optional(),
  connections: z
    .array(
      z.strictObject({
        id: z.int().min(1),
        service: z.string(),
        account: z.string().nullable(),
        name: z.string(),
        /** Under the passphrase's key. */
        sealed: z.string().nullable(),
      }),
    )
    .max(1000),
  tables: z.array(z.strictObject({ name: z.string(), columns: z.array(z.string()).min(1), rows: z.int().min(0) })),
});

export const pageSchema = z.strictObject({
  table: z.string(),
  /** In the manifest's order of columns. Bytes are in base64. */
  rows: z.array(z.array(z.union([z.string(), z.number(), z.null()]))),
});

export type Manifest = z.output<typeof manifestSchema>;
export type Page = z.output<typeof pageSchema>;
export type Row = Page['rows'][number];

export function tooNew(what: string): Error {
  return invalid(`This export is from a newer Postern (${what}). Update Postern, then import it. Nothing was changed.`);
}

/** The format is looked at first, since a newer one may differ in anything else. */
export function parseManifest(value: unknown): Manifest {
  const { postern, format } = (value ?? {}) as Partial<Manifest>;
  if (postern !== 'export') throw invalid('This file was not made by "postern export". Nothing was changed.');
  if (Number(format) > FORMAT) throw tooNew(`format ${Number(format)}; this one reads up to ${FORMAT}`);
  return validate(manifestSchema, value, 'export');
}
