// Tables of the kinds that users write, each with its traffic: every header is drawn uniformly from its list, and
// null is absent. They were made up for this project.

const route = (name, when, to, more = {}) => ({ name, when, to, ...more });
const strings = (values) => ({ type: 'string', values });
const PAYMENTS = ['payment.authorized', 'payment.captured', 'payment.failed', 'refund.created', 'dispute.opened'];
const SENSORS = ['reading', 'reading', 'reading', 'battery', 'heartbeat'];

export const REALISTIC = {
  payments: {
    headers: { type: strings(PAYMENTS), amount: 'number', currency: 'string', risk: 'number' },
    routes: [
      route('books', { type: ['payment.captured', 'refund.created'] }, 'books', { continue: true }),
      route('risky', { type: { prefix: 'payment.' }, risk: { gte: 80 } }, 'fraud'),
      route('large', { type: 'payment.authorized', amount: { gt: 5000 } }, 'fraud'),
      route('failed', { type: { suffix: '.failed' } }, 'retries'),
      route('foreign', { type: { prefix: 'payment.' }, currency: { not: ['EUR', 'GBP'] } }, 'exchange'),
      route('payments', { type: { prefix: 'payment.' } }, 'settlement'),
      route('rest', { type: ['refund.created', 'dispute.opened'] }, 'support'),
    ],
    traffic: {
      type: PAYMENTS,
      amount: [9, 120, 900, 7000],
      currency: ['EUR', 'EUR', 'GBP', 'USD'],
      risk: [3, 20, 45, 90, null],
    },
  },
  uploads: {
    headers: { type: 'string', key: 'string', bytes: 'number' },
    routes: [
      route('huge', { bytes: { gt: 1e9 } }, 'batch'),
      route('images', { key: [{ suffix: '.png' }, { suffix: '.jpg' }] }, 'thumbnails'),
      route('videos', { key: { wildcard: '*.mp4' } }, 'transcode'),
      route('reports', { key: { wildcard: 'reports/*.csv' } }, 'import'),
    ],
    traffic: {
      type: ['object.created'],
      key: ['a/b.png', 'c.jpg', 'd.mp4', 'reports/q1.csv', 'e.txt'],
      bytes: [10, 1e4, 1e6, 5e9],
    },
  },
  tenants: {
    headers: { type: 'string', tenant: 'string', tier: strings(['free', 'pro', 'enterprise']), region: 'string' },
    routes: [
      route('dedicated', { tenant: ['t-17', 't-42'] }, 'dedicated'),
      route('europe', { region: { prefix: 'eu-' } }, 'europe'),
      route('paying', { tier: ['pro', 'enterprise'] }, 'priority'),
      route('rest', {}, 'shared'),
    ],
    traffic: {
      type: ['job'],
      tenant: ['t-1', 't-2', 't-3', 't-17'],
      tier: ['free', 'pro', 'enterprise', null],
      region: ['eu-west-1', 'us-east-1', 'ap-south-1'],
    },
  },
  sensors: {
    headers: { type: 'string', celsius: 'number', charge: 'number', site: 'string' },
    routes: [
      route('lab', { site: { equalsIgnoreCase: 'lab' } }, 'lab', { continue: true }),
      route('extreme', { type: 'reading', celsius: [{ lt: -10 }, { gt: 60 }] }, 'alerts'),
      route('flat', { type: 'battery', charge: { lt: 15 } }, 'alerts'),
      { name: 'beats', when: { type: 'heartbeat' }, drop: true },
      route('rest', { type: ['reading', 'battery'] }, 'store'),
    ],
    traffic: {
      type: SENSORS,
      celsius: [-20, 4, 18, 21, 30, 75],
      charge: [5, 50, 80, 99],
      site: ['Lab', 'plant-1', 'plant-2'],
    },
  },
  logins: {
    headers: { type: strings(['login.ok', 'login.failed', 'logout']), ip: 'string', attempts: 'number' },
    routes: [
      route('office', { ip: [{ cidr: '10.0.0.0/8' }, { cidr: '192.168.0.0/16' }] }, 'office', { continue: true }),
      route('attack', { type: 'login.failed', attempts: { gte: 5 } }, 'security'),
      route('logins', { type: { regex: '^login\\.(ok|failed)$' } }, 'sessions'),
      route('rest', {}, 'archive'),
    ],
    traffic: {
      type: ['login.ok', 'login.ok', 'login.failed', 'logout'],
      ip: ['10.1.1.1', '203.0.113.9', '2001:db8::1'],
      attempts: [1, 1, 2, 9],
    },
  },
  tickets: {
    headers: { type: 'string', language: 'string', priority: 'number', product: 'string' },
    routes: [
      route('urgent', [{ priority: { lte: 1 } }, { type: 'outage' }], 'on-call'),
      route('billing', { type: 'billing' }, 'billing'),
      route('german', { language: 'de' }, 'german'),
      route('mobile', { product: ['ios', 'android'] }, 'mobile'),
      route('rest', {}, 'general'),
    ],
    traffic: {
      type: ['question', 'question', 'bug', 'billing', 'outage'],
      language: ['en', 'en', 'de', null],
      priority: [1, 2, 3, 3],
      product: ['web', 'ios', 'android'],
    },
  },
};
