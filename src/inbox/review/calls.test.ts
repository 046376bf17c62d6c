import { test } from 'vitest';
import { linearScene } from '../../testing/linear.ts';
import { button, describeInChromium, eventually, expectAccessible, openInbox } from '../browser.test-helper.ts';

describeInChromium('a change to Linear', () => {
  test('is reviewed as before → after, and its conflict is settled', async () => {
    const { kit, standIn, issue, ok } = await linearScene();
    await ok('issue.update', 'ENG-1', '-s', 'Done', '-t', '<img src=x> Fixed');
    standIn.updateIssue(issue.id, { title: 'Theirs' });
    const page = await openInbox(kit);
    const shown = () => page.locator('.pane').innerText();
    await eventually(shown).toMatch(/ENG-1 Crash on save.*Open in Linear.*<img src=x> Fixed.*Backlog.*Done/s);
    await expectAccessible(page);

    await button(page, 'Always allow').click();
    await expectAccessible(page);
    await button(page, 'Add rule').click();
    await eventually(() => kit.server.owner.hub.rules.list()).toMatchObject([
      {
        service: 'linear',
        agent: 'bot',
        within: { title: 'ENG' },
        kinds: ['properties'],
        properties: ['Title', 'State'],
      },
    ]);

    await button(page, 'Approve 1').click();
    await eventually(shown).toMatch(/Linear has now\s+Theirs/i);
    await button(page, 'Apply anyway').click();
    await eventually(() => issue.title).toBe('<img src=x> Fixed');
  });
});
