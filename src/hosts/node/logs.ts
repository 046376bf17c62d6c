/** The server's log. As text it holds faults and warnings; as JSON, a line for each request too. */
import { requestLine } from '../../http/request-line.ts';
import type { Handler } from './listen.ts';

export type LogFormat = 'text' | 'json';
export type Level = 'info' | 'warn' | 'error';

export class Log {
  constructor(
    private readonly format: LogFormat,
    private readonly write: (line: string) => void,
  ) {}

  say(level: Level, message: string, fields: Record<string, unknown> = {}): void {
    if (this.format === 'json')
      this.write(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));
    else if (level !== 'info') this.write(message);
  }

  requests(door: string, app: Handler): Handler {
    if (this.format === 'text') return app;
    return async (request, bindings) => {
      const [start, peer] = [performance.now(), bindings.incoming.socket.remoteAddress];
      const response = await app(request, bindings);
      const ms = Math.round(performance.now() - start);
      const about = requestLine(request, 'x-forwarded-for');
      this.say('info', 'request', { door, ...about, status: response.status, ms, peer });
      return response;
    };
  }
}
