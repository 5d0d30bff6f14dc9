export type { Address } from '../formats/signalling-frames';
export { connect } from './client/connect';
export {
  type ConnectOptions,
  type Payloads,
  type Received,
  type SignallingClient,
  SignallingError,
} from './client/types';
