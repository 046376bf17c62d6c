/** The shell asks the program itself at each Tab, so what it offers cannot drift from the commands. */
import type { Argument, Command, Option } from 'commander';

/** Each script falls back on file names when there is nothing to offer. */
const SCRIPTS = new Map([
  [
    'bash',
    `_postern() {
  local IFS=$'\\n'
  COMPREPLY=($(postern __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1))
}
complete -o default -F _postern postern`,
  ],
  [
    'zsh',
    `#compdef postern
_postern() {
  local -a offers=(\${(f)"$(postern __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  offers=("\${(@)offers/$'\\t'/:}")
  if (( $#offers )) && [[ -n $offers[1] ]]; then _describe postern offers; else _files; fi
}
if [[ $funcstack[1] == _postern ]]; then _postern; else compdef _postern postern; fi`,
  ],
  [
    'fish',
    `function __postern_offers
  set -l word (commandline -ct)
  set -l offers (postern __complete -- (commandline -opc)[2..] "$word" 2>/dev/null)
  if set -q offers[1]; printf '%s\\n' $offers; else; __fish_complete_path "$word"; end
end
complete -c postern -f -a '(__postern_offers)'`,
  ],
]);

type Offer = [word: string, description: string];

interface Position {
  command: Command;
  /** How many of its arguments have been given. */
  given: number;
  /** The option whose value comes next. */
  awaited?: Option;
}

function advance({ command, given, awaited }: Position, word: string): Position {
  if (awaited) return { command, given };
  if (word.startsWith('-')) {
    const option = command.options.find(({ long, short }) => word === long || word === short);
    return { command, given, awaited: option?.required ? option : undefined };
  }
  const inner = command.commands.find((one) => one.name() === word);
  return inner ? { command: inner, given: 0 } : { command, given: given + 1 };
}

function choicesOf(taker: Argument | Option | undefined): Offer[] {
  return (taker?.argChoices ?? []).map((choice) => [choice, '']);
}

/** Too slow to load for every command, so they are not declared as choices. */
async function namesFor(argument: Argument | undefined): Promise<Offer[]> {
  const name = argument?.name();
  if (name !== 'service' && name !== 'setting') return choicesOf(argument);
  const { REMOTES } = await import('../../connectors/remotes.ts');
  if (name === 'service') return [...REMOTES].map(([service, { title }]) => [service, title]);
  const { keysFor } = await import('../../hosts/node/config/schema.ts');
  return [...keysFor(REMOTES.keys())].map(([key, { description }]) => [key, description]);
}

async function offersAt({ command, given, awaited }: Position, word: string): Promise<Offer[]> {
  if (awaited) return choicesOf(awaited);
  const help = command.createHelp();
  if (word.startsWith('-'))
    return help
      .visibleOptions(command)
      .flatMap(({ long, description }): Offer[] => (long ? [[long, description]] : []));
  const { registeredArguments: all } = command;
  const argument = all[given] ?? all.find(({ variadic }) => variadic);
  const inner = given === 0 ? help.visibleCommands(command) : [];
  return [...inner.map((one): Offer => [one.name(), one.description()]), ...(await namesFor(argument))];
}

/** `words` follow the program's name, and end with the one being typed. */
export async function complete(program: Command, words: readonly string[]): Promise<void> {
  const [earlier, word] = [words.slice(0, -1), words.at(-1) ?? ''];
  if (earlier.includes('--')) return;
  for (const [offer, description] of await offersAt(earlier.reduce(advance, { command: program, given: 0 }), word))
    if (offer.startsWith(word)) console.log(description ? `${offer}\t${description}` : offer);
}

export function completion(shell: string): void {
  console.log(SCRIPTS.get(shell));
}
