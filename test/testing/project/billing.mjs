import { SQS } from '@aws-sdk/client-sqs';
import { sqsHandler } from 'sns-router/client';

const sqs = new SQS();

export const handler = sqsHandler({
  async handler({ body }) {
    await sqs.sendMessage({ QueueUrl: process.env.INVOICES, MessageBody: `Pay ${JSON.parse(body).total}` });
  },
});
