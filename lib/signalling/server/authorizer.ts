import type { APIGatewayAuthorizerResult, APIGatewayRequestAuthorizerEvent } from 'aws-lambda';
import { createLocalJWKSet, createRemoteJWKSet, errors, jwtVerify } from 'jose';
import { writeLine } from '../../aws/emf';
import type { TokenSettings } from '../settings';
import { isName } from './read-frame';
import { countRefused } from './refusal';

export type Authorizer = (event: APIGatewayRequestAuthorizerEvent) => Promise<APIGatewayAuthorizerResult>;

/** These say nothing about the token: the issuer's keys could not be had. */
const KEY_FETCH_ERRORS = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'];

export function authorizer({ name, issuer, audience, jwks, jwksUrl, roomsClaim }: TokenSettings): Authorizer {
  // A key set holds public keys only, so neither "none" nor a shared secret can pass.
  const keys = jwks ? createLocalJWKSet(JSON.parse(jwks)) : createRemoteJWKSet(keysUrl(issuer, jwksUrl));

  return async ({ queryStringParameters, methodArn }) => {
    const options = { issuer, audience, requiredClaims: ['exp', 'sub'], clockTolerance: 5 };
    const { payload } = await jwtVerify(queryStringParameters?.token ?? '', keys, options).catch((error: unknown) => {
      if (error instanceof errors.JOSEError && !KEY_FETCH_ERRORS.includes(error.code)) {
        refuse(`${error.code} ${'claim' in error ? error.claim : ''}`.trim());
      }
      // The function's own Errors metric cannot raise the alarm: each bad token counts there too.
      countRefused(name, 'try-again');
      throw new Error(`The issuer's keys could not be read (${(error as Error).name}). Check jwksUrl.`);
    });
    const { sub, [roomsClaim]: claim = [] } = payload;
    // Some issuers can only give a claim as one string.
    const rooms = typeof claim === 'string' ? claim.split(' ') : claim;
    if (!isName(sub)) refuse('sub cannot be the id of a user');
    if (!Array.isArray(rooms) || rooms.some((room) => typeof room !== 'string')) refuse(`${roomsClaim} is no list`);
    return {
      principalId: sub,
      context: { rooms: JSON.stringify(rooms) },
      policyDocument: {
        Version: '2012-10-17',
        Statement: [{ Effect: 'Allow', Action: 'execute-api:Invoke', Resource: methodArn }],
      },
    };
  };
}

function keysUrl(issuer: string, given: string | undefined): URL {
  return new URL(given ?? `${issuer.replace(/\/$/, '')}/.well-known/jwks.json`);
}

/** Only the reason is logged: the library's errors carry the token's claims. */
function refuse(reason: string): never {
  writeLine(JSON.stringify({ level: 'INFO', message: `A token was refused: ${reason}.` }));
  // API Gateway answers 401 to exactly this message.
  throw new Error('Unauthorized');
}
