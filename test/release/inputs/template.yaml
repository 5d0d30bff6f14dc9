Resources:
  Orders: { Type: AWS::SNS::Topic }
  Large:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: !Ref Orders, FilterPolicy: { type: [placed], amount: [{ numeric: [">=", 100] }] } }
  Placed:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: !Ref Orders, FilterPolicy: { type: [placed] } }
  Empty:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: !Ref Orders, FilterPolicy: { type: [] } }
  Staged:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: !Ref Orders, FilterPolicy: { env: [!Ref Env] } }
  Logs: { Type: AWS::SNS::Topic }
  Everything:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: !Ref Logs }
