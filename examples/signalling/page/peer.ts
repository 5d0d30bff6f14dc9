// The connection to one other tab. A channel stays "open" long after its far end has died, so the state is that of
// the connection, and a message counts as delivered only once the far end says so.

export type PeerState = 'connecting' | 'connected' | 'unreachable';

type Packet = { id: string; text: string } | { received: string };

interface PeerListener {
  changed(): void;
  heard(text: string): void;
  neverConnected(): void;
}

const CONNECT_MILLIS = 15_000;

export class Peer {
  state: PeerState = 'connecting';
  // Tabs on one machine need no STUN or TURN server. Across networks, give yours as `iceServers`.
  readonly connection = new RTCPeerConnection();
  private readonly channel = this.connection.createDataChannel('chat', { negotiated: true, id: 0 });
  private readonly unconfirmed = new Map<string, (delivered: boolean) => void>();
  private readonly timer = setTimeout(() => this.enter('unreachable'), CONNECT_MILLIS);

  /** `call` names one negotiation, so that what is left of an earlier one is ignored. */
  constructor(
    readonly call: string,
    private readonly listener: PeerListener,
  ) {
    this.connection.onconnectionstatechange = () => this.update();
    this.channel.onopen = () => this.update();
    this.channel.onclose = () => this.update();
    this.channel.onmessage = ({ data }) => this.receive(JSON.parse(data));
  }

  /** Resolves with false if the connection is lost before the receipt comes. */
  send(text: string): Promise<boolean> {
    const id = crypto.randomUUID();
    this.post({ id, text });
    return new Promise((resolve) => this.unconfirmed.set(id, resolve));
  }

  close(): void {
    clearTimeout(this.timer);
    this.channel.onclose = null;
    this.connection.close();
    this.giveUpReceipts();
  }

  private post(packet: Packet): void {
    if (this.channel.readyState === 'open') this.channel.send(JSON.stringify(packet));
  }

  private receive(packet: Packet): void {
    if ('received' in packet) {
      this.unconfirmed.get(packet.received)?.(true);
      this.unconfirmed.delete(packet.received);
    } else {
      this.listener.heard(String(packet.text));
      this.post({ received: packet.id });
    }
  }

  private update(): void {
    const { connectionState } = this.connection;
    if (connectionState === 'connected' && this.channel.readyState === 'open') this.enter('connected');
    else if (connectionState === 'failed' || this.state === 'connected') this.enter('unreachable');
  }

  private enter(state: PeerState): void {
    clearTimeout(this.timer);
    const before = this.state;
    this.state = state;
    if (state === 'unreachable') this.giveUpReceipts();
    if (state === 'unreachable' && before === 'connecting') this.listener.neverConnected();
    this.listener.changed();
  }

  private giveUpReceipts(): void {
    for (const resolve of this.unconfirmed.values()) resolve(false);
    this.unconfirmed.clear();
  }
}
