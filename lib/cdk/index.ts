export { ContentRouter } from './content-router';
export type { AlarmOptions, ContentRouterProps, DestinationOptions } from './props';
