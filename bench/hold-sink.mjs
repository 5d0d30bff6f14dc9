// Stands for the hold queue, in a process of its own, so that SQS's work is not counted as the router Lambda's.
// It takes SendMessage, and a GET gives the first bodies since the last GET. It takes the writes of counts too, and
// passes DynamoDB's other calls to the runtime.
import { createServer, request as send } from 'node:http';
import { buffer } from 'node:stream/consumers';

let requests = [];
const server = createServer(async (request, response) => {
  const body = await buffer(request);
  if (request.method === 'GET') {
    response.end(JSON.stringify(requests.map((each) => JSON.parse(each).MessageBody)));
    requests = [];
  } else if (request.headers['x-amz-target'] === 'AmazonSQS.SendMessage') {
    if (requests.length < 20) requests.push(body);
    response.end('{"MessageId":"held"}');
  } else if (request.headers['x-amz-target'].startsWith('DynamoDB')) {
    if (request.headers['x-amz-target'].endsWith('PutItem') && body.includes('"counts-1"')) response.end('{}');
    else
      send(process.argv[2], { method: 'POST', headers: request.headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ).end(body);
  } else response.writeHead(400).end('{"__type":"UnsupportedOperation"}');
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.once('disconnect', () => process.exit());
