/**
 * Takes out each scope, approval and conflict check in turn, and looks for a test that fails.
 * `npm run mutate -- [--resume] [--workers N] [--seconds OF_TESTS_FOR_EACH_CHECK] [PART OF A CHECK'S NAME]`
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { makeCopy } from './mutate/copy.ts';
import listed from './mutate/listed.json' with { type: 'json' };
import { type Ask, Pool } from './mutate/pool.ts';
import { LIKELY, SINGLED_OUT } from './mutate/targets.ts';

/** A test that passes with every check in place. */
interface Test {
  file: string;
  title: string;
  cost: number;
  seconds: number;
  fired: string[];
  /** The checks that it did not miss, and those without which it hung. */
  passed: string[];
  hung: string[];
}

interface Results {
  surveys: Record<string, { digest: string; tests: Test[] }>;
  kills: Record<string, { file: string; title: string; failure: string }>;
}

const { values, positionals } = parseArgs({
  options: {
    resume: { type: 'boolean' },
    workers: { type: 'string', default: '2' },
    seconds: { type: 'string', default: 'Infinity' },
  },
  allowPositionals: true,
});
const folder = join(tmpdir(), 'postern-mutate');
const saved = join(folder, 'results.json');
const copy = await makeCopy(folder);
const pool = new Pool(copy.program, Number(values.workers));
const excused = new Set(Object.values<Record<string, string>>(listed).flatMap(Object.keys));
const checks = copy.checks.filter((check) => check.includes(positionals[0] ?? ''));
const earlier: Results = existsSync(saved) ? JSON.parse(readFileSync(saved, 'utf8')) : { surveys: {}, kills: {} };
const { surveys, kills }: Results = values.resume ? earlier : { surveys: {}, kills: {} };

function save(): void {
  writeFileSync(saved, JSON.stringify({ surveys, kills, checks: copy.checks }));
}

async function survey([file, digest]: [string, string], ask: Ask): Promise<void> {
  if (surveys[file]?.digest === digest) return;
  const tests: Test[] = [];
  const listing = await ask({ file }, 60);
  if (!listing || listing.failure) return console.log(`Not used: ${file}: ${listing?.failure}`);
  for (const title of listing.titles) {
    const start = Date.now();
    const outcome = await ask({ file, title }, 180);
    const seconds = (Date.now() - start) / 1000;
    if (!outcome || outcome.failure) console.log(`Not used: ${file}: ${title}: ${outcome?.failure ?? 'it hung'}`);
    else tests.push({ file, title, seconds, cost: outcome.cost, fired: outcome.fired, passed: [], hung: [] });
  }
  surveys[file] = { digest, tests };
  save();
}

function allTests(): Test[] {
  return [...copy.files.keys()].flatMap((file) => surveys[file]?.tests ?? []);
}

/** The test that killed it last time, then the likely ones, then the cheap ones. */
function untried(check: string): Test[] {
  const isLikely = ({ file, title }: Test): boolean =>
    LIKELY.some((pair) => pair[0].test(check) && pair[1].test(`${file}: ${title}`));
  const rank = (test: Test): number =>
    test.title === earlier.kills[check]?.title ? -1 : test.cost / (isLikely(test) ? 100 : 1);
  return allTests()
    .filter(({ fired, passed, hung }) => fired.includes(check) && !passed.includes(check) && !hung.includes(check))
    .sort((a, b) => rank(a) - rank(b));
}

async function hunt(check: string, ask: Ask): Promise<void> {
  let left = Number(values.seconds) * 1000;
  for (const test of untried(check)) {
    const { file, title, cost, seconds } = test;
    if (left <= 0) break;
    left -= cost;
    const deadline = 10 + 4 * seconds;
    const outcome = await ask({ file, title, removed: check }, deadline);
    // A quick test has to pass once more with the check back in.
    const control = outcome?.failure && cost < 500 ? await ask({ file, title }, deadline) : { failure: undefined };
    if (!outcome || !control || control.failure) test.hung.push(check);
    else if (outcome.failure) kills[check] = { file, title, failure: outcome.failure };
    else test.passed.push(check);
    save();
    if (kills[check]) return;
  }
}

function open(): string[] {
  return checks.filter((check) => !kills[check] && !excused.has(check));
}

console.log(`${checks.length} checks, ${copy.files.size} test files. Results are kept in ${saved}.`);
save();
await pool.each([...copy.files], survey);
for (const [check, { file, title }] of Object.entries(kills))
  if (!allTests().some((test) => test.file === file && test.title === title)) delete kills[check];
console.log(`${open().length} to go.`);
await pool.each(open(), hunt);
pool.close();

const stale = [
  ...[...excused].filter((check) => !copy.checks.includes(check)),
  ...[...SINGLED_OUT.keys()].filter((code) => !copy.checks.some((check) => check.includes(` ${code}`))),
];
for (const check of stale) console.log(`Listed, but no longer in the code: ${check}`);
for (const check of open()) {
  const firing = allTests().filter(({ fired }) => fired.includes(check));
  const passed = firing.filter((test) => test.passed.includes(check));
  console.log(`Survived ${passed.length} of the ${firing.length} tests in which it fires: ${check}`);
}
const killed = checks.filter((check) => kills[check]).length;
console.log(`${killed} killed, ${checks.length - killed - open().length} listed, ${open().length} survived.`);
process.exitCode = open().length + stale.length > 0 ? 1 : 0;
