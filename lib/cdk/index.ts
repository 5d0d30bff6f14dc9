import './installed';

export { ContentRouter } from './content-router';
export { FilteredSubscription, type FilteredSubscriptionProps } from './filtered-subscription';
export { IdempotencyTable, type IdempotencyTableProps } from './idempotency-table';
export type { ContentRouterAttributes } from './imported-router';
export type {
  AlarmOptions,
  ArchiveOptions,
  ContentRouterProps,
  DestinationOptions,
  RouterFunctionOptions,
} from './props';
export { RegisteredRoute, type RegisteredRouteProps } from './registered-route';
export type { DestinationName, IContentRouter } from './router-base';
export { Signalling } from './signalling';
export type { JwtOptions, SignallingProps } from './signalling-props';
export { WorkerPool, type WorkerPoolProps } from './worker-pool';
