import type { Remote } from '../../changes/calls/remote.ts';
import { viewerOf } from './client.ts';

export const linearRemote: Remote = {
  service: 'linear',
  title: 'Linear',
  tokenVariables: ['LINEAR_API_KEY'],
  api: { url: 'https://api.linear.app/graphql', urlVariable: 'LINEAR_API_URL' },
  // Linear counts by the hour. By default this comes to 2,160.
  budgetShare: 1 / 5,
  domains: ['linear.app'],
  loginHint: 'Create a personal API key at https://linear.app/settings/account/security.',
  async login(link) {
    const { id, name } = (await viewerOf(link)).organization;
    return { id, name };
  },
};
