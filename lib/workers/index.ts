export type { RemoteError } from '../formats/worker-messages';
export type { AnyServices, PoolOptions } from './pool';
export { RequestError } from './request-error';
export { createRequester, type Requester, type RequestOptions } from './requester';
export { createWorker, type RequestContext, type ServeOptions, type Worker, type WorkerOptions } from './worker';
