import type { Command } from 'commander';
import { duration, each, eachWord, jsonValue, wholeNumber } from '../arguments.ts';
import { command } from './parts.ts';

export function ruleCommands(program: Command): void {
  const rule = program.command('rule').description('approve some changes automatically');
  const rules = (): Promise<typeof import('../commands/rules.ts')> => import('../commands/rules.ts');
  command(rule, 'add', 'approve the changes that meet all of these conditions')
    .option('--service <name>', 'in this service, such as linear (default notion)')
    .option('--agent <name>', 'by this agent')
    .option('--within <target>', 'inside this page or database, or this Linear team')
    .option(
      '--kind <kinds>',
      'create, text, properties, comment, view; and only if named: trash, move, schema',
      eachWord,
    )
    .option('--property <name>', 'that set only these properties (repeatable)', each)
    .option('--per-hour <number>', 'at most this many an hour (default 100)', wholeNumber)
    .action(async (options) => (await rules()).add(options));
  command(rule, 'list', 'list the rules and open passes').action(async (options) => (await rules()).list(options));
  command(rule, 'remove <id>', 'remove a rule, or cancel a pass').action(async (id, options) =>
    (await rules()).remove(id, options),
  );
  command(program, 'allow <agent> <method> <path>', 'approve one exact call in advance, once')
    .option('-d, --data <json>', "the call's body, in API version 2026-03-11", jsonValue)
    .option('--for <duration>', 'how long the pass lasts (default 2m, at most 1h)', duration)
    .action(async (name, method, path, options) => (await rules()).allow(name, method, path, options));
}
