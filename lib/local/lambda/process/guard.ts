// Keeps a function away from AWS. A client can be given an endpoint of AWS's own, and version 2 of the SDK ignores
// AWS_ENDPOINT_URL. This file is preloaded through NODE_OPTIONS, so it also covers the function's threads and children.

import http, { type ClientRequest } from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import { Socket, type TcpSocketConnectOpts } from 'node:net';
import { isPlaceholder } from '../../cloudformation/placeholder';
import { lineOf } from '../protocol';

/** The services' hosts, and the addresses that hand out an instance's or a container's credentials. */
const AWS_HOST = /(\.(amazonaws\.com(\.cn)?|aws)\.?|^169\.254\.\d+\.\d+|^\[?fd00:ec2::\w+\]?)(:\d+)?$/i;

function refusal(host: unknown): Error | undefined {
  let lacking: string;
  if (AWS_HOST.test(String(host))) {
    lacking =
      `The local runtime keeps functions from calling ${host}. Give the client the option ` +
      '`endpoint: process.env.AWS_ENDPOINT_URL`, as version 2 of the AWS SDK does not read that variable.';
  } else if (isPlaceholder(host)) lacking = `The host ${host} stands for a resource that is skipped.`;
  else return undefined;
  process.stdout.write(lineOf({ lacking }));
  return new Error(lacking);
}

// Every protocol connects here, whichever way it looks up a name.
Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
  apply(connect, socket: Socket, args: unknown[]) {
    const [target, host] = args.flat();
    const error = refusal(typeof target === 'object' ? (target as TcpSocketConnectOpts).host : host);
    if (!error) return Reflect.apply(connect, socket, args);
    // Until then it holds back what is written, as a socket that connects does.
    Object.assign(socket, { connecting: true });
    setImmediate(() => socket.destroy(error));
    return socket;
  },
});

// A request through a proxy connects elsewhere, and names AWS only in its header.
for (const client of [http, https]) {
  for (const name of ['request', 'get'] as const) {
    client[name] = new Proxy(client[name], {
      apply(send, self, args) {
        const request: ClientRequest = Reflect.apply(send, self, args);
        const error = refusal(request.getHeader('host'));
        return error ? request.destroy(error) : request;
      },
    });
  }
}
syncBuiltinESMExports();
