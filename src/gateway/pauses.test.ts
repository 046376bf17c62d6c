/** Whatever happens in any pause of a large write, it is staged once and within scope, or refused. */
import { expect, test, vi } from 'vitest';
import { startRig } from '../testing/rig.ts';
import { Pacer } from './pacer.ts';

const LARGE = `\n${'x'.repeat(1900)}`.repeat(30);
const edit = (page, old_str, new_str) => [
  'PATCH',
  `pages/${page}/markdown`,
  { update_content: { content_updates: [{ old_str, new_str }] } },
  { 'idempotency-key': old_str },
];

/** Yields the outcome of a large edit that builds on a pending one, with `act` done in each of its pauses in turn. */
async function* inEachPause(act) {
  for (let chosen = 0; ; chosen += 1) {
    const rig = startRig();
    const root = await rig.notion.page('Root');
    const page = await rig.notion.page('Plan', 'First\n\nLast', root);
    const agent = await rig.agent({ propose: [root] });
    const earlier = (await agent.ok(...edit(page, 'First', 'Second'))).postern.change;
    const write = () => agent.call(...edit(page, 'Second', `Third${LARGE}`));
    const scene = { rig, root, page, agent, earlier, write };
    const { heavyTurn } = Pacer.prototype;
    let pauses = 0;
    const spy = vi.spyOn(Pacer.prototype, 'heavyTurn').mockImplementationOnce(function (name) {
      const turn = heavyTurn.call(this, name);
      return { ...turn, pause: (items) => turn.pause(items)?.then(() => pauses++ === chosen && act(scene)) };
    });
    const reply = await write().finally(() => spy.mockRestore());
    if (pauses <= chosen) return expect(chosen).toBeGreaterThan(5);
    yield { ...scene, reply };
  }
}

test.each([
  ['its key is revoked', 401, ({ rig, agent }) => rig.services.agents.revoke(agent.name)],
  ['its grant is narrowed', 403, ({ rig, agent, root }) => rig.owner.setAgent(agent.name, { read: [root] })],
  ['what it builds on is rejected', 400, ({ rig, earlier }) => rig.owner.reject({ ids: [earlier] })],
])('a large write stages nothing if %s', async (_what, status, act) => {
  for await (const { rig, earlier, reply } of inEachPause(act)) {
    expect(reply.status).toBe(status);
    expect(rig.pending().filter((id) => id !== earlier)).toEqual([]);
  }
});

test.each([
  ['what it builds on lands', ({ rig }) => rig.approve()],
  ['its blocks are read by id', ({ agent, page }) => agent.ok('GET', `blocks/${page}/children`)],
  ['it is sent again', (scene) => void Object.assign(scene, { again: scene.write() })],
])('a large write lands once if %s', async (_what, act) => {
  for await (const { rig, agent, page, reply, again } of inEachPause(act)) {
    expect([reply.status, (await (again ?? reply)).body.postern]).toEqual([200, reply.body.postern]);
    expect(new Set((await rig.approve()).map(({ state }) => state))).toEqual(new Set(['applied']));
    expect((await agent.markdown(page)).match(/First|Second|Third|Last/g)).toEqual(['Third', 'Last']);
  }
});
