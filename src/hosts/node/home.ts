/** The state folder, and the note in it by which commands find the running server. */
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

export interface ServerNote {
  pid: number;
  url: string;
  reviewUrl: string;
  /** The owner's credential, made anew at each start. */
  credential: string;
}

export function homeFolder(): string {
  return resolve(process.env.POSTERN_HOME || envPaths('postern', { suffix: '' }).data);
}

export function makePrivateFolder(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  return folder;
}

/** A reader sees the old content or the new, never a part, even after a full disk or a loss of power. */
export function replaceFile(file: string, text: string, mode: number): void {
  // A name that an agent could guess might be a link that it left there.
  const draft = `${file}.${crypto.randomUUID()}`;
  try {
    writeFileSync(draft, text, { flag: 'wx', mode: 0o600, flush: true });
    chmodSync(draft, mode);
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function writePrivateFile(file: string, text: string): void {
  replaceFile(file, text, 0o600);
}

export function serverNoteFile(home: string): string {
  return join(home, 'server.json');
}

/** For a file that the next start writes anew. One that is damaged counts as missing. */
export function readNote<Note>(file: string, types: Record<keyof Note, 'string' | 'number'>): Note | undefined {
  try {
    const note = JSON.parse(readFileSync(file, 'utf8'));
    return Object.entries(types).every(([name, type]) => typeof note?.[name] === type) ? note : undefined;
  } catch (error) {
    const isMissing = ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (isMissing || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function readServerNote(home: string): ServerNote | undefined {
  const types = { pid: 'number', url: 'string', reviewUrl: 'string', credential: 'string' } as const;
  return readNote<ServerNote>(serverNoteFile(home), types);
}

/** Written once a gateway has started in the folder. */
export function portsFile(home: string): string {
  return join(home, 'ports.json');
}

export function databaseFile(folder: string): string {
  return join(folder, 'postern.db');
}
