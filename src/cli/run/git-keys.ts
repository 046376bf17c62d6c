/** Which of git's settings can neither run a program nor lead git to another folder. All others count as harmful. */

/** Each key's values, in order. */
export type GitSettings = Map<string, string[]>;

const ANY = /^[^\n]*$/;
/** Never a path, where a push would run that folder's hooks, nor `helper::address`. */
const ADDRESS = /^((https?|ssh|git):\/\/\w|(\w[\w.-]*@)?\w[\w.-]*:(?!:|\/\/))\S*$/;
const REMOTE_CHOICE = /^(branch\..+\.(remote|pushremote)|remote\.pushdefault)$/;
const HARMLESS: [key: RegExp, value: RegExp][] = [
  [/^user\.(name|email)$/, ANY],
  [/^branch\..+\.(merge|rebase|vscode-merge-base|gh-merge-base)$/, /^\w\S*$/],
  [/^branch\..+\.description$/, /^/],
  [/^(remote|submodule)\.\w\S*\.url$|^remote\.\w\S*\.pushurl$/, ADDRESS],
  [/^remote\.\w\S*\.fetch$/, /^\+?refs\/[^:\s]+:refs\/(remotes|tags)\/\S+$/],
  [/^remote\.\w\S*\.(tagopt|prune|promisor|partialclonefilter|gh-resolved)$/, ANY],
  [/^submodule\.(\w\S*\.)?active$/, ANY],
  [/^(pull\.(rebase|ff)|push\.(default|autosetupremote)|fetch\.prune|init\.defaultbranch)$/, ANY],
  [/^(merge\.(ff|conflictstyle)|rebase\.auto(stash|squash)|rerere\.enabled|lfs\.repositoryformatversion)$/, ANY],
  [/^core\.(filemode|ignorecase|precomposeunicode|symlinks|autocrlf|eol|logallrefupdates|sparsecheckout\w*)$/, ANY],
];
/** What `git init` writes. A change to these would break a repository that exists. */
const FORMAT = /^(core\.(repositoryformatversion|bare)|extensions\.(objectformat|refstorage|worktreeconfig))$/;

/** Git takes a name that is no remote's for a path, so each of the `remotes` must have an address. */
function isHarmless(key: string, values: readonly string[], remotes: readonly GitSettings[]): boolean {
  const isRemote = (name: string): boolean => name === '.' || remotes.some((one) => one.has(`remote.${name}.url`));
  if (REMOTE_CHOICE.test(key)) return values.every(isRemote);
  return HARMLESS.some(([name, value]) => name.test(key) && values.every((one) => value.test(one)));
}

/** Those of a repository that the sandbox made. A submodule's names its own `tree`. */
export function harmlessSettings(all: GitSettings, isOwnTree: (tree: string) => boolean): GitSettings {
  const remotes = new Map([...all].filter(([key, values]) => isHarmless(key, values, [])));
  return new Map(
    [...all].filter(([key, values]) =>
      key === 'core.worktree' ? values.every(isOwnTree) : FORMAT.test(key) || isHarmless(key, values, [remotes]),
    ),
  );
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
  const isKept = (key: string): boolean =>
    !differs(key, before, outside) &&
    isHarmless(key, inside.get(key) ?? [], [outside, added]) &&
    // Without its remote, `git push origin` would push to a folder of that name.
    (inside.has(key) || !key.startsWith('remote.'));
  return {
    kept: new Map(changed.filter(isKept).map((key) => [key, inside.get(key) ?? []])),
    refused: changed.filter((key) => !isKept(key)),
  };
}
