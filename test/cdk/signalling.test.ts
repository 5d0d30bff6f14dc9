import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { expect, it } from 'vitest';
import { Signalling } from '../../lib/cdk';

const jwt = { issuer: 'https://issuer.test', audience: 'app' };

function stackWith(props) {
  const stack = new Stack(new App(), 'Test');
  new Signalling(stack, 'S', { jwt, ...props });
  return stack;
}

it.each([
  [{ jwt: undefined }, 'There is no open default'],
  [{ authorizer: {} }, 'Give one of'],
  [{ jwt: { issuer: jwt.issuer } }, 'needs an issuer and an audience'],
  [{ jwt: { ...jwt, issuer: 'http://issuer.test' } }, 'Give an https jwksUrl'],
  [{ jwt: { ...jwt, jwks: '[]' } }, 'no key set'],
  [{ jwt: { ...jwt, jwks: '{"keys":[{"kty":"oct","k":"c2VjcmV0"}]}' } }, 'private or shared key'],
  [{ types: ['ack'] }, "the protocol's own"],
  [{ types: ['two words'] }, 'is no type'],
  [{ maxRoomSize: 201 }, 'from 2 to 200'],
  [{ gracePeriod: Duration.minutes(16) }, 'gracePeriod in seconds is 960'],
  [{ buffer: { frames: 0 } }, 'buffer.frames is 0'],
  [{ rateLimit: { frames: 5 } }, 'from 20 to 5000'],
])('refuses %j', (props, message) => {
  expect(() => stackWith(props)).toThrow(message);
});

it('reads the token from the URL, deploys its stage, and has its tables expire items', () => {
  const template = Template.fromStack(stackWith({}));
  template.hasResourceProperties('AWS::ApiGatewayV2::Authorizer', {
    IdentitySource: ['route.request.querystring.token'],
  });
  template.hasResourceProperties('AWS::ApiGatewayV2::Route', { RouteKey: '$connect', AuthorizationType: 'CUSTOM' });
  template.hasResourceProperties('AWS::ApiGatewayV2::Stage', { AutoDeploy: true });
  const expiry = { TimeToLiveSpecification: { AttributeName: 'expires', Enabled: true } };
  template.resourcePropertiesCountIs('AWS::DynamoDB::Table', expiry, 2);
});
