/** The built `postern serve`, run from a copy so that a build in the checkout cannot disturb it. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '../../src/cli/client.ts';
import { readServerNote } from '../../src/hosts/node/home.ts';
import { PACKAGE_ROOT } from '../../src/hosts/node/package.ts';
import { TOKEN } from '../speed/rig.ts';

/** Loaded into the gateway. Without a collection first, the heap's size says little. */
const PROBE = `import { readFileSync } from 'node:fs';
import { getHeapCodeStatistics } from 'node:v8';
process.on('message', () => {
  const rss = 1024 * /RssAnon:\\s*(\\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
  gc();
  const { heapUsed, external } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  const { code_and_metadata_size, bytecode_and_metadata_size } = getHeapCodeStatistics();
  const code = code_and_metadata_size + bytecode_and_metadata_size;
  process.send({ rss, code, heap: heapUsed + external, load: (user + system) / 1e6 / process.uptime() });
}).on('disconnect', () => process.exit(1));`;

export interface Usage {
  /** Without Node's own mapped files, which the system may drop at any time and so hide growth. */
  rss: number;
  /** With buffers. */
  heap: number;
  /** The part of the heap that is compiled code, which grows until the process is warm. */
  code: number;
  /** The share of one core, since the process started. */
  load: number;
}

export class GatewayProcess {
  private readonly folder = mkdtempSync(join(tmpdir(), 'postern-soak-'));
  readonly command = join(this.folder, 'dist/postern.js');
  readonly home = join(this.folder, 'home');
  /** What it wrote to stderr, other than its starts and stops. */
  readonly complaints: string[] = [];
  url = 'http://127.0.0.1:0';
  owner!: Client;
  private child!: ChildProcess;

  constructor(private readonly notionUrl: string) {
    for (const part of ['dist', 'migrations', 'package.json'])
      cpSync(join(PACKAGE_ROOT, part), join(this.folder, part), { recursive: true });
    symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(this.folder, 'node_modules'));
  }

  /** Keeps its address from one start to the next. */
  async start(): Promise<void> {
    const node = ['--expose-gc', '--import', `data:text/javascript,${encodeURIComponent(PROBE)}`];
    const serve = ['serve', '--json', '--port', new URL(this.url).port, '--review-port', '0'];
    const env = {
      HOME: this.folder,
      POSTERN_HOME: this.home,
      POSTERN_KEYRING: '0',
      POSTERN_BUDGET: '6000',
      NOTION_API_BASE_URL: this.notionUrl,
      NOTION_API_TOKEN: TOKEN,
    };
    this.child = spawn(process.execPath, [...node, this.command, ...serve], {
      env,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    const { stdout, stderr } = this.child;
    if (!stdout || !stderr) throw new Error('The gateway has no pipes.');
    createInterface(stderr).on('line', (line) => /listening|stopping/.test(line) || this.complaints.push(line));
    await Promise.race([once(stdout, 'data'), once(this.child, 'close')]);
    const note = readServerNote(this.home);
    if (!note || note.pid !== this.child.pid) throw new Error(`The gateway did not start: ${this.complaints.at(-1)}`);
    this.url = note.url;
    this.owner = new Client(note);
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.child.kill(signal)) await once(this.child, 'close');
  }

  async usage(): Promise<Usage> {
    this.child.send('usage');
    return (await once(this.child, 'message'))[0];
  }

  async remove(): Promise<void> {
    await this.stop('SIGKILL');
    rmSync(this.folder, { recursive: true });
  }
}
