export { connect } from './client/connect';
export {
  type ConnectOptions,
  type Payloads,
  type Received,
  type SignallingClient,
  SignallingError,
} from './client/types';
export type { Address } from './protocol';
