import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ContextLine } from '../../changes/diff-page.ts';
import { plural } from '../../changes/display-text.ts';
import type { ChangeReview } from '../../owner/reviews.ts';
import { RuleDialog, ruleLike } from '../agents/rule-dialog.tsx';
import { ApiError, post } from '../api.ts';
import { focusedIds, focusPick, goToFlagged, Pick, type Picking, PickingContext } from '../diff/pick.tsx';
import { SheetView } from '../diff/sheet.tsx';
import { useAction, useKeys, useLoad } from '../hooks.ts';
import { Problem } from '../parts/basics.tsx';
import { PORTION } from '../sheet.ts';
import { useIsOwner } from '../team/me.ts';
import { Action, approve, type Decided, type GroupProps, Pane, RejectDialog, reject } from './decide.tsx';

/** How long the diff waits for the page around it, so that it is usually drawn once. */
const CONTEXT_WAIT = 300;

async function load(ids: string[], onContext: (lines: ContextLine[]) => void): Promise<ChangeReview[]> {
  // Without the page, each edit says in words where it goes.
  const context = post<ContextLine[]>('context', { ids }).then(onContext, () => undefined);
  const patience = new Promise((resolve) => setTimeout(resolve, CONTEXT_WAIT));
  const [changes] = await Promise.all([post<ChangeReview[]>('reviews', { ids }), Promise.race([context, patience])]);
  return changes;
}

/** A decision names the changes that are drawn here. One that arrives later is only counted, until it is asked for. */
export function Pending({ group, leftOut, setLeftOut, onDecided, onReveal }: GroupProps): VNode {
  const [asked, setAsked] = useState(() => group.ids.slice(0, PORTION));
  const [context, setContext] = useState<ContextLine[]>();
  const { value: changes = [], error: loadError, reload } = useLoad(() => load(asked, setContext), asked);
  const [expanded, setExpanded] = useState(false);
  const [rejecting, setRejecting] = useState<{ ids: string[]; isAlone: boolean }>();
  const [isRuling, setRuling] = useState(false);
  const { run, error } = useAction();

  const pending = new Set(group.ids);
  const open = changes.map(({ id }) => id).filter((id) => pending.has(id));
  const ticked = open.filter((id) => !leftOut.has(id));
  const unseen = group.ids.length - asked.filter((id) => pending.has(id)).length;
  const canShowMore = unseen > 0 && open.length < PORTION;
  const picking: Picking = {
    open: new Set(open),
    leftOut,
    set: (ids, isTicked) =>
      setLeftOut(new Set(isTicked ? [...leftOut].filter((id) => !ids.includes(id)) : [...leftOut, ...ids])),
  };

  const decide = (decision: () => Promise<Decided>, isAlone: boolean): Promise<void> =>
    run(async () => {
      setRejecting(undefined);
      onDecided({ ...(await decision()), staysOpen: isAlone || unseen > 0 });
    });
  const approveTicked = ticked.length > 0 && (() => decide(() => approve(ticked), false));
  const rejectTicked = ticked.length > 0 && (() => setRejecting({ ids: ticked, isAlone: false }));
  const mayRule = useIsOwner();
  const allow = mayRule && ticked.length > 0 && (() => setRuling(true));
  const showMore = canShowMore && (() => setAsked(group.ids.slice(0, PORTION)));
  const withFocused = (action: (ids: string[]) => unknown) => (): unknown =>
    focusedIds().length > 0 && action(focusedIds());
  useKeys({
    a: approveTicked,
    r: rejectTicked,
    w: allow,
    s: showMore,
    A: withFocused((ids) => decide(() => approve(ids), true)),
    R: withFocused((ids) => setRejecting({ ids, isAlone: true })),
    x: withFocused((ids) =>
      picking.set(
        ids,
        ids.some((id) => leftOut.has(id)),
      ),
    ),
    t: () => picking.set(open, ticked.length < open.length),
    n: () => focusPick(1),
    p: () => focusPick(-1),
    g: goToFlagged,
    e: () => setExpanded(!expanded),
  });

  const needed = error instanceof ApiError ? error.needs.find((id) => !pending.has(id)) : undefined;
  const actions = (
    <>
      <Problem error={error}>
        {needed && (
          <Action look="small" onPress={() => onReveal(needed)}>
            Show that change
          </Action>
        )}
      </Problem>
      {open.length > 0 && ticked.length === 0 && (
        <p class="muted">
          Nothing is ticked. Press <kbd>t</kbd> to tick all.
        </p>
      )}
      {unseen > 0 && (
        <p class="notice" role="status">
          {plural(unseen, 'more change')} {unseen === 1 ? 'is' : 'are'} not shown, and not part of this decision.{' '}
          {showMore && (
            <Action look="small" shortcut="s" onPress={showMore}>
              Show
            </Action>
          )}
        </p>
      )}
      {open.length < changes.length && (
        <p class="notice" role="status">
          {changes.length - open.length} of these {changes.length} were decided elsewhere, or withdrawn.{' '}
          {open.length === 0 && (
            <Action look="small" onPress={() => onDecided({ ids: [], words: '' })}>
              Go on
            </Action>
          )}
        </p>
      )}
      <Pick ids={open} label="all" />
      <Action look="primary" shortcut="a" onPress={approveTicked}>
        Approve {ticked.length}
      </Action>
      <Action shortcut="r" onPress={rejectTicked}>
        Reject {ticked.length}
      </Action>
      {mayRule && (
        <Action look="quiet" shortcut="w" onPress={allow}>
          Always allow…
        </Action>
      )}
    </>
  );
  return (
    <PickingContext.Provider value={picking}>
      <Pane group={group} url={changes[0]?.place.url} summary={plural(asked.length, 'change')} actions={actions}>
        <Problem error={loadError}>
          <Action look="small" onPress={reload}>
            Try again
          </Action>
        </Problem>
        {changes.length > 0 && <SheetView changes={changes} context={context} expanded={expanded} />}
      </Pane>
      {rejecting && (
        <RejectDialog
          count={rejecting.ids.length}
          onClose={() => setRejecting(undefined)}
          onReject={(reason) => decide(() => reject(rejecting.ids, reason), rejecting.isAlone)}
        />
      )}
      {isRuling && (
        <RuleDialog
          start={ruleLike(
            group.agent,
            changes.filter(({ id }) => ticked.includes(id)),
          )}
          onClose={() => setRuling(false)}
        />
      )}
    </PickingContext.Provider>
  );
}
