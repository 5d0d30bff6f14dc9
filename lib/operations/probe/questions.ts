// What nobody has recorded of SNS. The router is safe with either answer, so a surprise here is no failure.

import type { FilterPolicy } from '../../filter/match';
import type { MessageAttributes } from '../../routes/attributes';

export interface Question {
  /** Stable, for programs. */
  readonly id: string;
  readonly question: string;
  readonly policy: FilterPolicy;
  readonly attributes: MessageAttributes;
  /** What the user can do if SNS delivers the message. */
  readonly ifDelivered?: string;
}

const LABELLED: MessageAttributes = {
  probe_type: { DataType: 'String', StringValue: 'labelled' },
  probe_time: { DataType: 'Number.java.lang.Long', StringValue: '1700000000000' },
  probe_name: { DataType: 'String.probe', StringValue: 'x' },
};

export const QUESTIONS: readonly Question[] = [
  {
    id: 'labelled-bystander',
    question: 'Does a filter see a message in which another attribute has a labelled type?',
    policy: { probe_type: ['labelled'] },
    attributes: LABELLED,
    ifDelivered: 'You can set trustLabelledAttributes: true.',
  },
  {
    id: 'labelled-number',
    question: 'Does a filter compare a labelled Number?',
    policy: { probe_time: [{ numeric: ['>', 0] }] },
    attributes: LABELLED,
  },
  {
    id: 'labelled-string',
    question: 'Does a filter compare a labelled String?',
    policy: { probe_name: ['x'] },
    attributes: LABELLED,
  },
];
