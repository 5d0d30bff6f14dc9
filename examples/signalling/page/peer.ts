// One call to another tab. Only the caller makes offers, the first and each ICE restart, so none cross within a call.
// A channel stays "open" long after its far end has died, so the state is that of the connection, and a message counts
// as delivered only once the far end says so.

export type PeerState = 'connecting' | 'connected' | 'unreachable';
export type Delivery = 'sending' | 'unconfirmed' | 'confirmed' | 'not-sent';

/** `call` and `round` name an offer and its answer, so that what is left of an earlier one is ignored. */
export interface Signals {
  offer: { call: string; round: number; tab: string; sdp: string; restart: boolean };
  answer: { call: string; round: number; tab: string; sdp: string };
  'ice-candidate': { call: string; candidate: RTCIceCandidateInit };
}

type Packet = { kind: 'message'; id: string; text: string } | { kind: 'receipt'; id: string };

export interface Call {
  readonly id: string;
  readonly role: 'caller' | 'callee';
  readonly ownTab: string;
}

interface PeerListener {
  signal<Type extends keyof Signals>(type: Type, payload: Signals[Type]): void;
  changed(): void;
  heard(text: string): void;
  /** After each attempt that fails. */
  stalled(reason: string): void;
}

/** How long an offer has to make a connection, before the next is due. */
export const CONNECT_MILLIS = 15_000;

const NO_ADDRESS = 'This browser found no address to offer. Connect this machine to a network.';
const NO_ANSWER = 'Their page has not answered, and may be closed.';
const NO_PATH = 'No network path was found. Across networks, the page needs a STUN or TURN server in iceServers.';

export class Peer {
  /** The far end's, once it has said. */
  tab: string | undefined;
  // Tabs on one machine need no STUN or TURN server. Across networks, give yours as `iceServers`.
  private readonly connection = new RTCPeerConnection();
  private readonly channel = this.connection.createDataChannel('chat', { negotiated: true, id: 0 });
  private readonly unconfirmed = new Map<string, (delivery: Delivery) => void>();
  private round = 0;
  /** ICE has failed, or the last offer has had its time. A connection that is only "disconnected" may still recover. */
  private stalled = false;
  private timer = setInterval(() => this.stall(), CONNECT_MILLIS);

  constructor(
    readonly call: Call,
    public state: PeerState,
    private readonly listener: PeerListener,
  ) {
    this.connection.onicecandidate = ({ candidate }) => {
      if (candidate) listener.signal('ice-candidate', { call: call.id, candidate: candidate.toJSON() });
    };
    this.connection.onconnectionstatechange = () => this.update();
    this.channel.onopen = () => this.update();
    this.channel.onclose = () => this.update();
    this.channel.onmessage = ({ data }) => this.receive(JSON.parse(data));
  }

  /** The channel is closed, and only a new call can replace it. */
  get ended(): boolean {
    return this.channel.readyState === 'closed';
  }

  get unanswered(): boolean {
    return this.call.role === 'caller' && !this.connection.remoteDescription;
  }

  get needsOffer(): boolean {
    return this.call.role === 'caller' && this.stalled;
  }

  /** Each offer after the first restarts ICE. The channel stays, and then delivers what it still holds. */
  async offer(): Promise<void> {
    const round = ++this.round;
    this.stalled = false;
    clearInterval(this.timer);
    this.timer = setInterval(() => this.stall(), CONNECT_MILLIS);
    if (round > 1) this.connection.restartIce();
    this.listener.signal('offer', { ...(await this.describe(round)), restart: !this.unanswered });
  }

  async takeOffer({ round, tab, sdp }: Signals['offer']): Promise<void> {
    if (round <= this.round) return;
    [this.round, this.tab] = [round, tab];
    // A connection runs these in turn. Asked for together, they have no later offer between them.
    const [, answer] = await Promise.all([
      this.connection.setRemoteDescription({ type: 'offer', sdp }),
      this.describe(round),
    ]);
    this.listener.signal('answer', answer);
  }

  async takeAnswer({ round, tab, sdp }: Signals['answer']): Promise<void> {
    // A tab that replaces another can be given the same offer, and answer it too.
    if (round !== this.round || tab !== (this.tab ?? tab)) return;
    this.tab = tab;
    await this.connection.setRemoteDescription({ type: 'answer', sdp });
  }

  /** The client delivers a sender's offer or answer before its candidates, unless it is over five seconds late. */
  takeCandidate({ candidate }: Signals['ice-candidate']): Promise<void> {
    return this.connection.addIceCandidate(candidate);
  }

  /** Reports each change. A message that is `unconfirmed` can still arrive. */
  send(text: string, report: (delivery: Delivery) => void): void {
    const id = crypto.randomUUID();
    this.unconfirmed.set(id, report);
    this.post({ kind: 'message', id, text });
    report('sending');
  }

  close(): void {
    clearInterval(this.timer);
    this.channel.onclose = null;
    this.connection.close();
    this.markUnconfirmed();
  }

  private async describe(round: number): Promise<Signals['answer']> {
    await this.connection.setLocalDescription();
    return { call: this.call.id, round, tab: this.call.ownTab, sdp: this.connection.localDescription?.sdp ?? '' };
  }

  private post(packet: Packet): void {
    if (this.channel.readyState === 'open') this.channel.send(JSON.stringify(packet));
  }

  private receive(packet: Packet): void {
    if (packet.kind === 'receipt') {
      this.unconfirmed.get(packet.id)?.('confirmed');
      this.unconfirmed.delete(packet.id);
    } else {
      this.listener.heard(String(packet.text));
      this.post({ kind: 'receipt', id: packet.id });
    }
  }

  private update(): void {
    const { connectionState } = this.connection;
    if (connectionState === 'connected' && this.channel.readyState === 'open') {
      clearInterval(this.timer);
      this.stalled = false;
      this.enter('connected');
    } else if (connectionState === 'failed') this.stall();
    else if (this.state === 'connected') this.enter('unreachable');
  }

  private stall(): void {
    this.stalled = true;
    this.enter('unreachable');
    this.listener.stalled(this.whyUnconnected());
  }

  private enter(state: PeerState): void {
    this.state = state;
    if (state === 'unreachable') this.markUnconfirmed();
    this.listener.changed();
  }

  private markUnconfirmed(): void {
    for (const report of this.unconfirmed.values()) report('unconfirmed');
  }

  private whyUnconnected(): string {
    const { localDescription, remoteDescription } = this.connection;
    if (!localDescription || !remoteDescription) return NO_ANSWER;
    return localDescription.sdp.includes('a=candidate') ? NO_PATH : NO_ADDRESS;
  }
}
