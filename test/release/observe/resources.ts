/** By type, the properties whose change makes CloudFormation replace the resource, and so lose what it holds. */
const REPLACED_ON = {
  'AWS::SQS::Queue': ['QueueName', 'FifoQueue'],
  'AWS::SNS::Topic': ['TopicName', 'FifoTopic'],
  'AWS::SNS::Subscription': ['TopicArn', 'Protocol', 'Endpoint', 'Region'],
  'AWS::DynamoDB::Table': ['TableName', 'KeySchema', 'AttributeDefinitions'],
  'AWS::DynamoDB::GlobalTable': ['TableName', 'KeySchema', 'AttributeDefinitions'],
  'AWS::SSM::Parameter': ['Name'],
  'AWS::Logs::LogGroup': ['LogGroupName'],
  'AWS::Lambda::EventSourceMapping': ['EventSourceArn'],
  'AWS::ApiGatewayV2::Api': ['ProtocolType'],
  'AWS::ApiGatewayV2::Stage': ['ApiId', 'StageName'],
};

export function resources({ Resources, Outputs = {} }) {
  const lines = Object.entries(Resources).map(([id, { Type, Properties = {}, DeletionPolicy }]) => {
    const identity = (REPLACED_ON[Type] ?? []).filter((name) => name in Properties);
    const retained = DeletionPolicy === 'Retain' ? ['retained'] : [];
    return [id, Type, ...retained, ...identity.map((name) => `${name}=${textOf(Properties[name])}`)].join(' ');
  });
  return [...lines, ...Object.keys(Outputs).map((id) => `${id} output`)];
}

function textOf(value) {
  if (typeof value !== 'object') return String(value);
  if (value.Ref) return `(${value.Ref})`;
  if (value['Fn::GetAtt']) return `(${value['Fn::GetAtt'].join('.')})`;
  if (value['Fn::Join']) return value['Fn::Join'][1].map(textOf).join(value['Fn::Join'][0]);
  return JSON.stringify(value);
}
