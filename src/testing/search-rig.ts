/** The gateway with its indexer at work, on a virtual clock, with Notion 300 ms away. */
import { expect, onTestFinished } from 'vitest';
import { searchText, wantTextSearch } from '../gateway/text-search/search.ts';
import { parseRequest } from '../notion/parse-request.ts';
import { sleep } from '../runtime.ts';
import { editorOf } from './editor.ts';
import { never, VirtualRig } from './virtual.ts';

export const MINUTE = 60_000;

export function startSearchRig(memoryShare = 1) {
  const rig = new VirtualRig(undefined, memoryShare);
  const { clock, standIn, person: edit } = rig;
  standIn.latency = 300;
  const keepUp = () => rig.life.gateway.hub.start();
  keepUp();
  onTestFinished(() => expect(rig.faults).toEqual([]));
  const wait = (ms) => clock.run(sleep(clock, ms));
  let names = 0;
  return {
    clock,
    wait,
    notion: {
      standIn,
      ...editorOf(edit),
      rewrite: (id, new_str) =>
        edit('PATCH', `pages/${id}/markdown`, { type: 'replace_content', replace_content: { new_str } }),
    },
    /** The ids of the pages whose bodies were asked for, in order. */
    bodiesRead: () => standIn.log.flatMap(({ path }) => /pages\/(.*)\/markdown/.exec(path)?.[1] ?? []),
    filed: (id) => rig.services.indexer.want().index.tree.find(id),
    /** Notion's search no longer answers, so the index hears of nothing by it. */
    stallListings: () => {
      standIn.fault = (request, proceed) => (request.route === 'search' ? never() : proceed());
    },
    restart: () => {
      rig.crash();
      keepUp();
    },
    approveAll: () => {
      const ids = rig.services.ledger.open().map(({ id }) => id);
      rig.owner.approve({ ids });
      return clock.run(rig.owner.wait({ ids, seconds: 50 }));
    },
    agent: async (grants = { propose: ['workspace'] }) => {
      const { key } = await clock.run(rig.owner.addAgent({ name: `agent${++names}`, ...grants }));
      const caller = { key, via: 'rest', origin: 'http://127.0.0.1' };
      const search = (query, options = {}) => clock.run(searchText(rig.life.gateway, caller, { query, ...options }));
      const want = () => wantTextSearch(rig.life.gateway, caller);
      return {
        search,
        want,
        titles: async (query, options = {}) => (await search(query, options)).hits.map(({ title }) => title),
        call: (method, path, body) =>
          clock.run(rig.life.gateway.call(caller, () => parseRequest({ method, path, body }))),
        /** Leaves time for a small workspace to be indexed, and its fresh edits to settle. */
        indexed: () => {
          want();
          return wait(4 * MINUTE);
        },
      };
    },
  };
}
