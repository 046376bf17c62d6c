import { expect, test } from 'vitest';
import { paragraph } from '../../testing/kit.ts';
import { apiClient, person, startTeam } from '../../testing/team.ts';
import { button, describeInChromium, eventually, expectAccessible, visit } from '../browser.test-helper.ts';

const tabsOf = (page) => page.getByRole('navigation', { name: 'Sections' }).getByRole('link').allTextContents();

async function signIn(team, page, who, sharing = undefined) {
  Object.assign(team.notion.standIn.oauth, { person: who, sharing });
  await button(page, 'Sign in with Notion').click();
}

describeInChromium('a team in the browser', () => {
  test('an owner invites a reviewer, who decides what they reach until they are removed', async () => {
    const team = await startTeam();
    const [plan, pay] = [await team.notion.page('Plan'), await team.notion.page('Salaries')];
    const agent = await team.agent();
    for (const id of [plan, pay])
      await agent.stage('PATCH', `blocks/${id}/children`, { children: [paragraph('More')] });

    const owner = await visit(`${team.url}/#team`, team.notion.url);
    await button(owner, 'Sign in with Notion').waitFor();
    await expectAccessible(owner);
    await signIn(team, owner, team.ada);
    await button(owner, 'Invite a reviewer').click();
    await owner.getByLabel('Their email address').fill('grace@example.com');
    await owner.keyboard.press('Enter');
    const link = await owner.locator('dialog pre').textContent();
    await button(owner, 'Close').click();
    await button(owner, 'Remove').waitFor();
    await expectAccessible(owner);

    const reviewer = await visit(link, team.notion.url);
    await signIn(team, reviewer, person('Grace'), { [plan]: true });
    await button(reviewer, 'Approve 1').waitFor();
    expect(await tabsOf(reviewer)).toEqual(['Inbox1', 'Decided', 'Activity']);
    expect(await reviewer.content()).not.toMatch(/Salaries|Always allow/);
    expect(reviewer.url()).toBe(`${team.url}/`);
    await expectAccessible(reviewer);
    await button(reviewer, 'Approve 1').click();
    await eventually(() => team.notion.markdown(plan)).toContain('More');

    // A real one takes four seconds.
    await reviewer.route(/api\/audit/, (route) => route.fulfill({ json: [], headers: { 'postern-partial': 'true' } }));
    await reviewer.getByRole('link', { name: 'Activity' }).click();
    await reviewer.getByText('Not every line could be checked').waitFor();
    expect(await reviewer.content()).not.toContain('Nothing matches');

    await owner.getByRole('link', { name: 'Decided' }).click();
    await owner.getByText('decided by Grace <grace@example.com>').waitFor();
    await owner.getByRole('link', { name: 'Team' }).click();
    await button(owner, 'Remove').click();
    await owner.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
    await owner.getByRole('dialog').waitFor({ state: 'detached' });
    await reviewer.reload();
    await button(reviewer, 'Sign in with Notion').waitFor();
  });

  test("Notion's answer is ignored in a browser that did not ask for it", async () => {
    const team = await startTeam();
    team.notion.standIn.oauth.person = team.ada;
    const { authorizeUrl } = await apiClient(team.url, '').get('sign-in');
    const answer = (await fetch(`${authorizeUrl}other`, { redirect: 'manual' })).headers.get('location');
    const page = await visit(answer, team.notion.url);
    await page.getByText('was not started in this tab').waitFor();

    // The same in a tab that has a sign-in of its own under way.
    const asked = page.waitForRequest(/oauth\/authorize/);
    await page.route(/oauth\/authorize/, (route) => route.fulfill({ status: 302, headers: { location: answer } }));
    await Promise.all([page.waitForEvent('load'), button(page, 'Sign in with Notion').click(), asked]);
    await page.getByText('was not started in this tab').waitFor();
    expect((await team.keeper().get('team')).members).toEqual([]);
  });

  test('a stranger is told what to ask for, and an owner gets a code for a terminal', async () => {
    const team = await startTeam();
    const page = await visit(`${team.url}/#login`, team.notion.url);
    await signIn(team, page, person('Eve'));
    await page.getByText('does not admit eve@example.com').waitFor();
    await expectAccessible(page);
    await signIn(team, page, team.ada);
    await button(page, 'Show the code').click();
    const { session } = await apiClient(team.url, await page.locator('dialog pre').textContent()).post('session');
    expect(await apiClient(team.url, session).get('me')).toMatchObject({ name: 'Ada <ada@example.com>' });
  });
});
