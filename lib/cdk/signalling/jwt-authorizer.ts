import { Duration, type RemovalPolicy, Stack, Token } from 'aws-cdk-lib';
import type { IWebSocketRouteAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2';
import { WebSocketLambdaAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { Construct } from 'constructs';
import { SETTINGS_VARIABLE, type TokenSettings } from '../../signalling/settings';
import { parseJson } from '../../util/parse-json';
import { quote } from '../../util/text';
import { fail } from '../checks/refusals';
import { bundledFunction } from '../resources/bundled-function';
import type { JwtOptions } from './props';

const MAX_JWKS_LENGTH = 3000;

export function jwtAuthorizer(
  scope: Construct,
  name: string,
  jwt: JwtOptions,
  removalPolicy?: RemovalPolicy,
): IWebSocketRouteAuthorizer {
  const { issuer, audience, jwks, jwksUrl, roomsClaim = 'rooms' } = jwt;
  if (!issuer || !audience) fail(scope, "jwt needs an issuer and an audience, or other apps' tokens would pass.");
  if (jwks && jwksUrl) fail(scope, 'jwt has both jwks and jwksUrl. Give one.');
  if (jwks) checkKeys(scope, jwks);
  else checkUrl(scope, jwksUrl ?? issuer);

  const settings: TokenSettings = { name, issuer, audience, jwks, jwksUrl, roomsClaim };
  const lambda = bundledFunction(new Construct(scope, 'Tokens'), {
    bundle: 'signalling-authorizer',
    description: 'sns-router: checks the token of a new socket',
    environment: { [SETTINGS_VARIABLE]: Stack.of(scope).toJsonString(settings) },
    timeout: Duration.seconds(10),
    removalPolicy,
  });
  // A browser can set no header on a WebSocket.
  return new WebSocketLambdaAuthorizer('Jwt', lambda, { identitySource: ['route.request.querystring.token'] });
}

function checkUrl(scope: Construct, url: string): void {
  if (Token.isUnresolved(url) || /^(https:\/\/|http:\/\/127\.0\.0\.1[:/])/.test(url)) return;
  fail(scope, `The issuer's keys would come from ${quote(url)}. Give an https jwksUrl, or the keys as jwks.`);
}

function checkKeys(scope: Construct, jwks: string): void {
  if (Token.isUnresolved(jwks)) return;
  let secret: boolean;
  try {
    secret = (parseJson(jwks) as { keys: object[] }).keys.some((key: object) =>
      ['d', 'k', 'priv'].some((part) => part in key),
    );
  } catch (error) {
    const syntax = error instanceof SyntaxError ? ` (${error.message})` : '';
    fail(scope, `jwt.jwks is no key set${syntax}. Give the JSON text of { "keys": [...] }.`);
  }
  if (secret) fail(scope, 'jwt.jwks holds a private or shared key, which the template would show. Give public keys.');
  if (jwks.length > MAX_JWKS_LENGTH)
    fail(scope, `jwt.jwks is over ${MAX_JWKS_LENGTH} characters. Give a jwksUrl instead.`);
}
