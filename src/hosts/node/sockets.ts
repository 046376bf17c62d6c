/** Keeps clients that connect and stall, or never read, from using up a listener's sockets or the gateway's memory. */
import type { Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

export interface SocketLimits {
  connections: number;
  /** Replies that clients have yet to read. */
  unreadBytes: number;
}

export const SOCKET_LIMITS: SocketLimits = { connections: 2000, unreadBytes: 128_000_000 };
/** Requests sent ahead on one connection. No usual client sends any. */
const MAX_PIPELINED = 16;

/** Requests that came with a valid key, and so are not cut off while they send their body. */
export const vouched = new WeakSet<ServerResponse>();

interface Connection {
  /** The reply to its latest request, until that is written. */
  response?: ServerResponse;
  /** How many requests in a row came before their turn. */
  ahead: number;
}

function isBeingServed({ response }: Connection): boolean {
  return response !== undefined && !response.writableEnded && (response.req.complete || vouched.has(response));
}

/** Returns what to call at the start of each request. */
export function guardSockets(server: Server, limits: SocketLimits): (response: ServerResponse) => void {
  /** Oldest first. */
  const sockets = new Map<Socket, Connection>();
  const unread = new Set<Socket>();
  const drop = (socket: Socket): void => {
    sockets.delete(socket);
    unread.delete(socket);
    socket.destroy();
  };

  server.on('connection', (socket: Socket) => {
    sockets.set(socket, { ahead: 0 });
    socket.on('close', () => drop(socket));
    // The new one is the last candidate.
    for (const [other, connection] of sockets) {
      if (sockets.size <= limits.connections) break;
      if (!isBeingServed(connection)) drop(other);
    }
  });

  /** A client that reads is soon done, so the oldest go first. */
  const noteUnread = (socket: Socket): void => {
    unread.add(socket);
    let bytes = 0;
    for (const one of unread) bytes += one.writableLength;
    for (const one of unread) {
      if (one.writableLength === 0) unread.delete(one);
      else if (bytes > limits.unreadBytes && one !== socket) {
        bytes -= one.writableLength;
        drop(one);
      }
    }
  };

  function onWritten(this: ServerResponse): void {
    const { socket } = this.req;
    const connection = sockets.get(socket);
    if (connection?.response === this) connection.response = undefined;
    if (socket.writableLength > 0) noteUnread(socket);
  }

  return (response) => {
    const { socket } = response.req;
    const connection = sockets.get(socket);
    if (!connection) return;
    connection.response = response;
    connection.ahead = response.socket ? 0 : connection.ahead + 1;
    if (connection.ahead > MAX_PIPELINED) drop(socket);
    response.on('prefinish', onWritten);
  };
}
