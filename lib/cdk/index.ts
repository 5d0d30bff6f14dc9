import './installed';

export { RegisteredRoute, type RegisteredRouteProps } from './claims/registered-route';
export { FilteredSubscription, type FilteredSubscriptionProps } from './filtered-subscription';
export { IdempotencyTable, type IdempotencyTableProps } from './resources/idempotency-table';
export type { DestinationName, IContentRouter } from './router/base';
export { ContentRouter } from './router/content-router';
export type { ContentRouterAttributes } from './router/imported';
export type {
  AlarmOptions,
  ArchiveOptions,
  ContentRouterProps,
  DestinationOptions,
  RouterFunctionOptions,
} from './router/props';
export type { JwtOptions, SignallingProps } from './signalling/props';
export { Signalling } from './signalling/signalling';
export { WorkerPool, type WorkerPoolProps } from './workers/worker-pool';
