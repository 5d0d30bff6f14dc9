import { awsHeaders, defineRoutes } from 'sns-router';

export default defineRoutes({
  headers: awsHeaders.cloudWatchAlarm,
  routes: [
    { name: 'firing', when: { type: 'ALARM' }, to: ['oncall', 'history'] },
    { name: 'quiet', when: { type: ['OK', 'INSUFFICIENT_DATA'] }, to: 'history' },
  ],
});
