import {
  type ApiGatewayManagementApiClient,
  DeleteConnectionCommand,
  PostToConnectionCommand,
} from '@aws-sdk/client-apigatewaymanagementapi';
import type { ServerFrame } from '../../formats/signalling-frames';
import { logError } from './refusal';

/** `sent` proves nothing: a post to a half-open socket succeeds. */
export type PostResult = 'sent' | 'gone' | 'failed';

/** Nothing here throws. Whatever must arrive is in a buffer, or is sent again by its client. */
export class Sockets {
  constructor(private readonly api: ApiGatewayManagementApiClient) {}

  post(ConnectionId: string, frame: ServerFrame): Promise<PostResult> {
    return this.outcome(this.api.send(new PostToConnectionCommand({ ConnectionId, Data: JSON.stringify(frame) })));
  }

  /** One after the other, as far as they go. */
  async postAll(connectionId: string, frames: readonly ServerFrame[]): Promise<PostResult> {
    for (const frame of frames) {
      const posted = await this.post(connectionId, frame);
      if (posted !== 'sent') return posted;
    }
    return 'sent';
  }

  close(ConnectionId: string): Promise<PostResult> {
    return this.outcome(this.api.send(new DeleteConnectionCommand({ ConnectionId })));
  }

  private async outcome(call: Promise<unknown>): Promise<PostResult> {
    try {
      await call;
      return 'sent';
    } catch (error) {
      if ((error as Error).name === 'GoneException') return 'gone';
      logError('A socket could not be reached', error);
      return 'failed';
    }
  }
}
