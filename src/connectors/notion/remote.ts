import { type Account, type Link, type Remote, RemoteError } from '../../changes/calls/remote.ts';
import { LATEST_VERSION } from '../../notion/versions.ts';
import { workspaceOf } from '../../upstream/identity.ts';

async function login(link: Link): Promise<Account> {
  const headers = { authorization: `Bearer ${link.token}`, 'notion-version': LATEST_VERSION };
  const { status, text } = await link.request('/v1/users/me', { headers });
  if (status === 200) return workspaceOf(JSON.parse(text));
  if (status === 401) throw new RemoteError('credential', 'Notion refused the token.');
  throw new RemoteError('unanswered', `Notion answered with HTTP ${status}.`);
}

export const notionRemote: Remote = {
  service: 'notion',
  title: 'Notion',
  enabledByDefault: true,
  tokenVariables: ['NOTION_API_TOKEN', 'NOTION_TOKEN', 'NOTION_API_KEY'],
  api: { url: 'https://api.notion.com', urlVariable: 'NOTION_API_BASE_URL' },
  domains: ['notion.com', 'notion.so', 'notion.site'],
  loginHint: 'Create a token at https://www.notion.so/profile/integrations.',
  login,
};
