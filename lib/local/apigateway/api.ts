// WebSocket APIs as a template declares them. An API is served at ENDPOINT/API_ID/STAGE.

import { randomBytes } from 'node:crypto';
import { isObject, tryParseJson } from '../../util/json';
import { AwsError, arnOf, isTrue, REGION, unsupported } from '../account';
import type { Provider } from '../service';

export interface Route {
  readonly RouteKey: string;
  readonly Target?: string;
  readonly AuthorizationType?: string;
  readonly AuthorizerId?: string;
  readonly ApiKeyRequired?: unknown;
}

export interface Authorizer {
  readonly AuthorizerType: string;
  readonly AuthorizerUri: string;
  readonly IdentitySource?: readonly string[];
}

interface ApiProperties {
  readonly ProtocolType?: string;
  readonly RouteSelectionExpression?: string;
}

const SELECTION = /^\$(?:request\.body\.([\w.-]+)|\{request\.body\.([\w.-]+)\})$/;
const AWS_URL = new RegExp(`\\b(wss|https)://(\\w+)\\.execute-api\\.${REGION}\\.localhost\\b`, 'g');

/** Points the URLs that a template builds for an API at the runtime's endpoint. */
export function withLocalApiUrls(text: string, endpoint: string): string {
  return text.replace(AWS_URL, (_url, scheme, id) => `${scheme === 'wss' ? socketUrl(endpoint) : endpoint}/${id}`);
}

const socketUrl = (endpoint: string) => endpoint.replace(/^http/, 'ws');
const newId = () => randomBytes(5).toString('hex');

/** Its parts are keyed by their ids, and a stage by its name. */
export class Api {
  readonly id = newId();
  readonly routes = new Map<string, Route>();
  readonly responses = new Map<string, { RouteId: string }>();
  readonly integrations = new Map<string, { IntegrationType: string; IntegrationUri: string }>();
  readonly authorizers = new Map<string, Authorizer>();
  readonly stages = new Map<string, { StageName: string; AutoDeploy?: unknown }>();
  private selection: readonly string[] = [];

  configure({ ProtocolType, RouteSelectionExpression = '' }: ApiProperties): void {
    if (ProtocolType !== 'WEBSOCKET') throw unsupported('API Gateway APIs other than WebSocket');
    const [, plain, braced] = SELECTION.exec(RouteSelectionExpression) ?? [];
    const path = plain ?? braced;
    if (!path) throw unsupported(`the route selection expression ${RouteSelectionExpression}`);
    this.selection = path.split('.');
  }

  arn(path: string): string {
    return arnOf('execute-api', `${this.id}/${path}`);
  }

  isDeployed(stage: string): boolean {
    return isTrue(this.stages.get(stage)?.AutoDeploy);
  }

  route(key: string): Route | undefined {
    return [...this.routes.values()].find((route) => route.RouteKey === key);
  }

  /** A client's message never selects `$connect` or `$disconnect`. Text that is not JSON takes `$default`. */
  routeFor(message: string): Route | undefined {
    let value = tryParseJson(message);
    for (const key of this.selection) value = isObject(value) ? value[key] : undefined;
    return (typeof value === 'string' && !value.startsWith('$') && this.route(value)) || this.route('$default');
  }

  /** Whether the body of the route's result goes back to the client. */
  hasRouteResponse(route: Route): boolean {
    return [...this.responses.values()].some(({ RouteId }) => this.routes.get(RouteId) === route);
  }
}

export function apiResources(endpoint: string, apis: Map<string, Api>, onCreate: () => void): Record<string, Provider> {
  const api: Provider<ApiProperties> = {
    replacedOn: ['ProtocolType'],
    create(properties) {
      const created = new Api();
      created.configure(properties);
      onCreate();
      apis.set(created.id, created);
      return {
        ref: created.id,
        attributes: { ApiId: created.id, ApiEndpoint: `${socketUrl(endpoint)}/${created.id}` },
        update: (next) => created.configure(next),
        remove: () => apis.delete(created.id),
      };
    },
  };

  function part<Part extends object>(
    partsOf: (api: Api) => Map<string, Part>,
    check: (properties: Part) => void = () => {},
  ): Provider<Part & { ApiId: string; StageName?: string }> {
    return {
      replacedOn: ['ApiId', 'StageName'],
      create(properties, { logicalId }) {
        const owner = apis.get(properties.ApiId);
        if (!owner)
          throw new AwsError('NotFound', `No deployed template holds the API ${properties.ApiId} of ${logicalId}.`);
        const [parts, id] = [partsOf(owner), properties.StageName ?? newId()];
        if (parts.has(id)) throw new Error(`The stage ${id} already exists.`);
        const update = (next: Part) => {
          check(next);
          parts.set(id, next);
        };
        update(properties);
        return { ref: id, update, remove: () => parts.delete(id) };
      },
    };
  }

  return {
    'AWS::ApiGatewayV2::Api': api,
    'AWS::ApiGatewayV2::Stage': part(({ stages }) => stages),
    'AWS::ApiGatewayV2::RouteResponse': part(({ responses }) => responses),
    'AWS::ApiGatewayV2::Route': part(({ routes }) => routes, checkRoute),
    'AWS::ApiGatewayV2::Authorizer': part(({ authorizers }) => authorizers, checkAuthorizer),
    'AWS::ApiGatewayV2::Integration': part(
      ({ integrations }) => integrations,
      ({ IntegrationType }) => {
        if (IntegrationType !== 'AWS_PROXY') throw unsupported(`the integration type ${IntegrationType}`);
      },
    ),
  };
}

function checkRoute({ RouteKey, AuthorizationType = 'NONE', ApiKeyRequired }: Route): void {
  if (isTrue(ApiKeyRequired)) throw unsupported('API keys');
  if (AuthorizationType === 'NONE') return;
  if (RouteKey !== '$connect') throw new Error(`Only the $connect route can have an authorizer, not ${RouteKey}.`);
  if (AuthorizationType !== 'CUSTOM') throw unsupported(`the authorization type ${AuthorizationType}`);
}

function checkAuthorizer({ AuthorizerType, IdentitySource = [] }: Authorizer): void {
  if (AuthorizerType !== 'REQUEST') throw new Error('The authorizer of a WebSocket API must be of the type REQUEST.');
  const other = IdentitySource.find((source) => !/^route\.request\.(querystring|header)\./.test(source));
  if (other) throw unsupported(`the identity source ${other}`);
}
