export type { PoolOptions } from './pool';
export type { AnyServices, RemoteError } from './protocol';
export { RequestError } from './request-error';
export { createRequester, type Requester, type RequestOptions } from './requester';
export { createWorker, type RequestContext, type ServeOptions, type Worker, type WorkerOptions } from './worker';
