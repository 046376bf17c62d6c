/** A machine's clock that jumps, and a Notion that is away, on a virtual clock. */
import { expect, test } from 'vitest';
import { sleep } from '../runtime.ts';
import { paragraph } from '../testing/kit.ts';
import { VirtualRig } from '../testing/virtual.ts';
import { searchText } from './text-search/search.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const YEAR = 365 * DAY;

function scenario(name, play) {
  test(name, async () => {
    const rig = new VirtualRig();
    const { clock, standIn } = rig;
    const trueNow = clock.now.bind(clock);
    let offset = 0;
    standIn.clock = { now: trueNow };
    clock.now = () => trueNow() + offset;
    const { network } = rig;
    rig.network = async (...request) => {
      const response = await network(...request);
      response.headers.set('date', new Date(trueNow()).toUTCString());
      return response;
    };
    const { id: page } = await rig.person('POST', 'pages', { parent: { workspace: true }, properties: { title: 'A' } });
    const agent = await clock.run(rig.addAgent('agent', ['workspace']));
    const hub = () => rig.life.gateway.hub;
    const { key } = await clock.run(rig.owner.addAgent({ name: 'reader', read: ['workspace'] }));
    const search = (query) => searchText(rig.life.gateway, { key, via: 'rest', origin: '' }, { query });
    hub().start();
    await clock.run(
      play({
        rig,
        page,
        agent,
        hub,
        hits: async (query) => (await search(query)).hits.length,
        wait: (ms) => sleep(clock, ms),
        /** How far the gateway's clock is ahead from now on. */
        setAhead: (ms) => {
          offset = ms;
        },
        restart: () => {
          rig.crash();
          hub().start();
        },
        append: (words) => agent('PATCH', `blocks/${page}/children`, { children: [paragraph(words)] }),
      }),
    );
    expect(rig.faults).toEqual([]);
  });
}

for (const [name, before, after] of [
  ['jumps a year ahead', 0, YEAR],
  ['was a year behind, and is put right', -YEAR, 0],
])
  scenario(`a clock that ${name} destroys nothing, and what is really old still goes`, async (tools) => {
    const { rig, page, agent, hub, wait, setAhead, restart } = tools;
    setAhead(before);
    const upload = await agent('POST', 'file_uploads', { filename: 'a.txt' });
    const lease = hub().agents.lease('agent', undefined);
    const logged = rig.owner.audit({ limit: 100 });
    setAhead(after);
    // Its holder renews it within seconds, unless that sleeps.
    if (before) hub().agents.renewLease('agent', lease.id);
    restart();
    await agent('GET', `pages/${page}`);
    await wait(3 * HOUR);
    hub().agents.renewLease('agent', lease.id);
    expect(rig.owner.audit({ limit: 100 }).slice(0, logged.length)).toEqual(logged);
    expect(hub().uploads.find(upload.id)).toBeDefined();

    // The machine is off for four months.
    rig.life.end();
    await wait(120 * DAY);
    restart();
    await agent('GET', `pages/${page}`);
    await wait(2 * MINUTE);
    expect([hub().uploads.find(upload.id), rig.owner.audit({ limit: 100 })[0].seq > logged.at(-1).seq]).toEqual([
      undefined,
      true,
    ]);
  });

for (const jump of [-DAY, DAY])
  scenario(`after a jump of ${jump / DAY} day, nothing short-lived is good, and a lease is taken up`, async (tools) => {
    const { rig, page, agent, hub, setAhead } = tools;
    const { owner } = rig;
    const lease = hub().agents.lease('agent', undefined);
    const ticket = owner.sessions.link('').split('=')[1];
    const call = { method: 'PATCH', path: `pages/${page}`, body: { in_trash: true } };
    await owner.allowOnce({ agent: 'agent', seconds: 120, ...call });
    setAhead(jump);
    expect([hub().agents.authenticate(lease.key), owner.sessions.trade(ticket)]).toEqual([undefined, undefined]);
    expect((await agent(call.method, call.path, call.body)).postern.state).toBe('pending');
    hub().agents.renewLease('agent', lease.id);
    expect(hub().agents.authenticate(lease.key).name).toBe('agent');
    expect(owner.sessions.find(owner.sessions.trade(owner.sessions.link('').split('=')[1]))).toBeDefined();
  });

scenario('a clock that is set back does not make an old reply fresh again', async (tools) => {
  const { rig, page, agent, wait, setAhead } = tools;
  const title = async () => (await agent('GET', `pages/${page}`)).properties.title.title[0].plain_text;
  await title();
  await rig.person('PATCH', `pages/${page}`, { properties: { title: 'B' } });
  setAhead(-HOUR);
  await agent('GET', 'users');
  await wait(HOUR + 1000);
  expect(await title()).toBe('B');
});

scenario('the index goes on after the clock is set back', async ({ rig, page, hits, wait, setAhead }) => {
  await hits('quince');
  await wait(5 * MINUTE);
  setAhead(-YEAR);
  await wait(5 * MINUTE);
  await rig.person('PATCH', `blocks/${page}/children`, { children: [paragraph('Quince.')] });
  await wait(5 * MINUTE);
  expect(await hits('quince')).toBe(1);
});

const DOWN = {
  'answers 503': async () => Response.json({ object: 'error', code: 'service_unavailable' }, { status: 503 }),
  'refuses connections': () => Promise.reject(new Error('refused')),
  hangs: () => new Promise(() => undefined),
};

for (const [name, down] of Object.entries(DOWN))
  scenario(`a Notion that ${name} for an hour loses nothing, and all goes on by itself`, async (tools) => {
    const { rig, page, agent, hits, wait, restart, append } = tools;
    const { standIn } = rig;
    await hits('quince');
    const ids = [(await append('One')).postern.change, (await append('Two')).postern.change];
    // It goes down between saving the first write and answering.
    standIn.fault = async ({ isWrite }, proceed) => {
      const response = await proceed();
      if (!isWrite) return response;
      standIn.fault = down;
      return down();
    };
    rig.owner.approve({ ids });
    const before = standIn.log.length;
    await wait(30 * MINUTE);
    for (const call of [agent('GET', `pages/${page}`), append('Refused')].map((one) => one.catch((error) => error)))
      expect(await call).toMatchObject({ message: expect.stringMatching(/^Notion .* Try again shortly/) });
    restart();
    await rig.person('POST', 'pages', { parent: { page_id: page }, properties: { title: 'Quince' } });
    await wait(30 * MINUTE);
    expect(rig.owner.changes({}).map(({ state }) => state)).toEqual(['approved', 'approved']);
    expect(standIn.log.length - before).toBeLessThan(20 * 60);

    standIn.fault = undefined;
    await wait(3 * MINUTE);
    expect(rig.owner.changes({ all: true }).map(({ state }) => state)).toEqual(['applied', 'applied']);
    expect([standIn.log.filter(({ isWrite }) => isWrite).length, await hits('quince')]).toEqual([2, 1]);
  });
