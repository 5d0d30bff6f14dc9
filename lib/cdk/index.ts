export { ContentRouter } from './content-router';
export { FilteredSubscription, type FilteredSubscriptionProps } from './filtered-subscription';
export { IdempotencyTable, type IdempotencyTableProps } from './idempotency-table';
export type { AlarmOptions, ContentRouterProps, DestinationOptions } from './props';
export { WorkerPool, type WorkerPoolProps } from './worker-pool';
