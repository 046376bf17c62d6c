/** What counts as a check, and which tests may notice that one is gone. */

/** Calls of the functions below, comparisons with 'deny' and tests of `seesEverything` are mutated all over these. */
export const FOLDERS = ['src/access', 'src/gateway', 'src/changes'];

/** The files that decide scope, keys, approval and conflicts. Their guards and filters are taken out too. */
export const DECIDING = [
  /^src\/access\/(agents|authorize|bounds|exposure|formula-flow|grants|keys|redact|scope)\.ts$/,
  /^src\/gateway\/(bases|grounding|helper-keys|holder|own-changes|refusals|remote-calls|repeats|staging)\.ts$/,
  /^src\/gateway\/view\/(meetings|row-plan)\.ts$/,
  /^src\/changes\/(decisions|rules)\.ts$/,
  /^src\/changes\/apply\/(applier|below|clashes|conflicts|contents|grant|preflight|settle)\.ts$/,
  /^src\/changes\/calls\/(landing|sender)\.ts$/,
];

/** Functions of those files that order, label or fetch ahead, and decide nothing. */
export const UNDECIDING =
  /^(paginate|isEntering|next|bringsIn|pendingRows|notesOnComputed|pageOf|startFiled|likelySees|askAhead|upsetsQueue|named|prune)$/;

/** What stands in for a checking function. Those that compute something are compared with the real answer. */
export const CALLS: { callee: RegExp; without: string; computes?: boolean }[] = [
  { callee: /\b(require(Grant|Enabled|Capabilities)|check(Repeat|Undoable)|stopAt)$/, without: '() => {}' },
  { callee: /\b(require(Propose|AllInside)|authorize\w*|stopAtTwin)$/, without: 'async () => {}' },
  { callee: /\bcheck(Held|Grant|Ahead|InView|Retyping)$/, without: 'async () => {}' },
  { callee: /\bscope\.guard$/, without: '(_ref, fetch) => fetch()' },
  { callee: /\b(scope|this)\.sees$/, without: 'async () => true', computes: true },
  { callee: /\b(hidesUnder|needsWhole|hasBlockGrants|drawsOnText)$/, without: 'async () => false', computes: true },
  { callee: /\bdeniesBlocks$/, without: '() => false', computes: true },
  {
    callee: /\b(mayKnowOf|mayAskNotion|isAsSeen|agree|needsNoMark)$/,
    without: '() => true',
    computes: true,
  },
  { callee: /\bplaceDecides$/, without: '() => false', computes: true },
  { callee: /\b(redactor\.(page|dataSource)|(redactor|this)\.mentions)$/, without: 'async (x) => x', computes: true },
  { callee: /\b(withinBounds|visibleEntries)$/, without: 'async (x) => x', computes: true },
  { callee: /\b(redactor|this)\.title$/, without: 'async (_ref, shown) => shown', computes: true },
  { callee: /\b(withFittingUrls|shownFormula|shownRollup|flagUnseen)$/, without: '(x) => x', computes: true },
  { callee: /\bwithHiddenMentions$/, without: '(x) => x', computes: true },
  { callee: /\bwithUnseenEntries$/, without: '(_update, _key, cell) => cell' },
  { callee: /\b(fieldClashes|placeClashes|clashesOf)$/, without: '() => []', computes: true },
  { callee: /\bcheckBelow$/, without: 'async () => []', computes: true },
  { callee: /\bboundedGrants$/, without: 'async (agent) => agent.grants', computes: true },
  { callee: /^levels\.reduce$/, without: '() => levels[0]', computes: true },
  { callee: /^lower$/, without: '(level) => level', computes: true },
];

/** Called for the refusal alone where the result is dropped. */
export const RECHECKS = /^(holderOfKey|this\.dropSecrets)$/;

/** Conditions, by name. Each `&&` clause of one that allows is made true, and each `||` clause of one that bars false. */
export const ALLOWS =
  /^(mayKnowOf|isOwn|covers|coversCall|setsOnly|allows|mayApprove|isSafe|stillHolds|isUntouched|isWritten|isKnown|wasShown|wasSeen)$/;
export const BARS =
  /^(hasExpired|isOvertaken|isUnderWay|isGone|reachesInside|losesEntries|mayQuote|overwrites|revives|isNews|isInUse|losesValue|isNarrowed)$/;

/** Checks that have none of these shapes, as `FUNCTION: CODE`, and the value that takes each out. */
export const SINGLED_OUT = new Map<string, boolean>([
  ['authenticate: !root.project', true],
  ['authenticate: root.expiresAt === null', true],
  ['authenticate: minted.length === 0', true],
  ['drop: hashes.has(parent)', false],
  ['keyAtMcp: bearer?.startsWith(ACCESS_PREFIX)', false],
  ['holderOfKey: bounds.length === 0', true],
  ['holderOfKey: bounds.some(({ ask }) => ask)', false],
  ['boundOf: !read && !propose && !services', true],
  ['mintKey: (parent && expiresAt)', false],
  ['constructor: level === top', true],
  ['walk: place?.original', false],
  ['peek: source.accepts(known.moment, ANCESTRY_LIFETIME)', true],
  ['put: known.moment.tick > moment.tick', false],
  ['isPlainTitle: known?.titleMentions === false', true],
  ['isPlainTitle: (known.title || UNTITLED) === (shown || UNTITLED)', true],
  ['isPlainTitle: this.ancestry.filed.ownTitleOf(id) === shown', true],
  ['mentioned: linked', false],
  ['rollup: !isDerived(rolled)', true],
  ['shownRollup: visible.length === all?.length', true],
  ['answer: source.isFresh', false],
  ['answer: revision !== this.revision', false],
  ['answer: cache.revision === revision', true],
  ['write: ask', false],
  ['planAndStore: mayApprove', true],
  ['setsOnly: field.startsWith(PROPERTY)', true],
  ["setsOnly: properties.includes(names[field] ?? '')", true],
  ['approve: force', true],
  ["store: earlier.every(({ state }) => state === 'approved')", true],
  ['lineUp: needed.every((id) => queue.find(id))', true],
  ['join: place.ahead === 0', true],
  ['leave: place.ahead === 0', true],
  ['isNews: ownRecord(writerOf(earlier)) === ownRecord(visit.agent)', true],
  ['isAsSeen: path === paths[index]', true],
  ['editBody: removed.every((mark) => marks.includes(mark))', true],
  ['recordsAround: writers.includes(record)', true],
  ['landed: ownRecord(writerOf(next)) === ownRecord(writerOf(change))', true],
  ['send: step.operation !== operation', false],
  ['freshCheck: context.clock.now() - check.readAt > MAX_CHECK_AGE', false],
  ['updateLaterSteps: change.agent === agent', true],
  ['rebased: sameValue(base[key], ours.given[key])', true],
  ['clashesOf: isSame(theirs, base)', true],
]);

/** What a branch holds if it refuses, stalls or hides. */
export const REFUSAL =
  /\bthrow |\bflag\(|clashes\.push|blocked\.add|\buncomputed\(|'(deny|opaque|hidden|partial)'|unseen: true|^return (false|null|'text');$|^'text'$/;

/** Where to look first for a test that misses a check. */
export const LIKELY: [check: RegExp, test: RegExp][] = [
  [/^access\/(redact|exposure|scope)|^gateway\/view/, /a grant of (a page with denials|the workspace)|are withheld/],
  [/^access\/authorize|^gateway\/(bases|staging|describe)/, /scope-writes(?!.*: with)|with a page with denials/],
  [/^changes\/rules|planAndStore/, /rules\.test/],
  [/^changes\/decisions/, /decisions\.test|conflicts\.test/],
  [/^changes\/(apply|calls)|^gateway\/remote/, /corners\.test|guards\.test/],
  [/text-search/, /text-search/],
];

/** Tests that run the gateway in their own process. */
export const TESTS = [
  /^src\/(access|gateway|changes)\/(?!.*(command|display-view|row-order|fuzz)).*\.test\.ts$/,
  /^src\/(connectors\/linear\/(api|commands|rules)|owner\/stalls|http\/interfaces)\.test\.ts$/,
];
