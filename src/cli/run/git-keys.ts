/** Which of git's settings can neither run a program nor lead git to another folder. All others count as harmful. */

/** Each key's values, in order. */
export type GitSettings = Map<string, string[]>;

/** Of a key and its value. An older git reads the end of a line of 1,024 bytes as a setting of its own. */
const LONGEST = 500;
const TEXT = /^\P{Cc}*$/u;
const WORD = /^\w[\w:/.+-]*$/;
/** With any other value, git refuses every command. */
const SWITCH = /^(true|false|yes|no|on|off|0|1)$/i;
/** Never a path, where a push would run that folder's hooks, nor `helper::address`. ssh may give a host to a shell. */
const ADDRESS = /^((https?|ssh|git):\/\/\w[\w.:@-]*\/|(\w[\w.-]*@)?\w[\w.-]*:(?!:|\/\/))[\w./~%+@-]*$/;
const ADDRESS_KEY = /^((?:remote|submodule)\.\w\S*)\.(?:push)?url$/;
const REMOTE_CHOICE = /^(branch\..+\.(remote|pushremote)|remote\.pushdefault)$/;
const HARMLESS: [key: RegExp, value: RegExp][] = [
  [/^user\.(name|email)$/, TEXT],
  [/^branch\..+\.(merge|vscode-merge-base|gh-merge-base)$|^init\.defaultbranch$/, /^\w\S*$/],
  [/^branch\..+\.description$/, /^[\P{Cc}\n]*$/u],
  [/^(pull|branch\..+)\.rebase$/, /^(true|false|merges|interactive)$/],
  [ADDRESS_KEY, ADDRESS],
  [/^remote\.\w\S*\.tagopt$/, /^--(no-)?tags$/],
  [/^remote\.\w\S*\.gh-resolved$|^lfs\.repositoryformatversion$/, WORD],
  [/^(remote\.\w\S*\.prune|submodule\.\w\S*\.active|push\.autosetupremote|fetch\.prune|rerere\.enabled)$/, SWITCH],
  [/^(rebase\.auto(stash|squash)|core\.(filemode|sparsecheckout(cone)?))$/, SWITCH],
  [/^submodule\.active$/, /^\.$/],
  [/^(pull|merge)\.ff$/, /^(true|false|only)$/],
  [/^push\.default$/, /^(simple|current|upstream|nothing)$/],
  [/^merge\.conflictstyle$/, /^(merge|z?diff3)$/],
  [/^core\.autocrlf$/, /^(true|false|input)$/],
  [/^core\.eol$/, /^(lf|crlf|native)$/],
];
/** What `git init` and `git clone` write. A change to these would break or weaken a repository that exists. */
const AT_BIRTH = [
  /^core\.(repositoryformatversion|bare|ignorecase|precomposeunicode|symlinks|logallrefupdates)$/,
  /^extensions\.(objectformat|refstorage|worktreeconfig)$/,
  /^remote\.\w\S*\.promisor$/,
];
const FILTER = /^remote\.\w\S*\.partialclonefilter$/;

/** Whether a fetch by `refspec` writes only that remote's own branches, or one tag under its own name. */
function staysWith(remote: string, refspec: string): boolean {
  const [, from = '', to = ''] = /^\+?(refs\/[^:\s]+):(\S+)$/.exec(refspec) ?? [];
  return to.startsWith(`refs/remotes/${remote}/`) || (to === from && /^refs\/tags\/[^*]+$/.test(to));
}

/** Git takes a name that is no remote's for a path, so a remote counts only if one of `remotes` has its address. */
function isHarmless(key: string, values: readonly string[], remotes: readonly GitSettings[]): boolean {
  if (values.some((value) => Buffer.byteLength(key + value) > LONGEST) || !TEXT.test(key)) return false;
  const isRemote = (name: string): boolean => remotes.some((one) => one.has(`remote.${name}.url`));
  if (REMOTE_CHOICE.test(key)) return values.every((name) => name === '.' || isRemote(name));
  const [, remote, part] = /^remote\.(.+)\.([^.]+)$/.exec(key) ?? [];
  if (remote && part !== 'url' && !isRemote(remote)) return false;
  if (remote && part === 'fetch') return values.every((refspec) => staysWith(remote, refspec));
  return HARMLESS.some(([name, value]) => name.test(key) && values.every((one) => value.test(one)));
}

/** Those of a repository that the sandbox made. A submodule's names its own `tree`. */
export function harmlessSettings(all: GitSettings, isOwnTree: (tree: string) => boolean): GitSettings {
  const remotes = new Map([...all].filter(([key, values]) => isHarmless(key, values, [])));
  const isKept = ([key, values]: [string, string[]]): boolean => {
    if (key === 'core.worktree') return values.every(isOwnTree);
    if (FILTER.test(key)) return values.every((value) => /^[\w:=+]+$/.test(value));
    if (AT_BIRTH.some((name) => name.test(key))) return values.every((value) => /^\w+$/.test(value));
    return isHarmless(key, values, [remotes]);
  };
  return new Map([...all].filter(isKept));
}

/** Sorts the sandbox's changes, from `before` to `inside`. The owner's own, which led to `outside`, win. */
export function sortChanges(
  before: GitSettings,
  inside: GitSettings,
  outside: GitSettings,
): { kept: GitSettings; refused: string[] } {
  const differs = (key: string, a: GitSettings, b: GitSettings): boolean =>
    JSON.stringify(a.get(key)) !== JSON.stringify(b.get(key));
  const changed = [...new Set([...before.keys(), ...inside.keys()])].filter(
    (key) => differs(key, before, inside) && differs(key, outside, inside),
  );
  const added = new Map([...inside].filter(([key, values]) => !before.has(key) && isHarmless(key, values, [])));
  const redirects = (key: string): boolean => ADDRESS_KEY.test(key) && outside.has(key.replace(ADDRESS_KEY, '$1.url'));
  const isKept = (key: string): boolean =>
    !differs(key, before, outside) &&
    isHarmless(key, inside.get(key) ?? [], [outside, added]) &&
    // Without its remote, `git push origin` would push to a folder of that name.
    (inside.has(key) ? !redirects(key) : !key.startsWith('remote.'));
  return {
    kept: new Map(changed.filter(isKept).map((key) => [key, inside.get(key) ?? []])),
    refused: changed.filter((key) => !isKept(key)),
  };
}
