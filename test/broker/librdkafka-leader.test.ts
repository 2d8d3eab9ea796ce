import { inject, test } from 'vitest';
import { assign } from '../../src/index.ts';
import { librdkafkaSticky } from '../../src/profiles/leaders/librdkafka-sticky.ts';
import { alikeHistory, groupAfter } from '../support/alike-groups.ts';
import { askLibrdkafka } from '../support/librdkafka-oracle.ts';
import { seeds } from '../support/random-group.ts';
import { realGroup } from '../support/real-group.ts';

const counts = (assignment) =>
  Object.entries(assignment)
    .flatMap(([id, held]) => Object.entries(held).map(([topic, list]) => `${id} ${topic} ${list.length}`))
    .sort();

test.runIf(inject('tools').python)(
  "the model of librdkafka's cooperative-sticky spreads topics as the real one does",
  async (context) => {
    const cases = await Promise.all(
      seeds(12).map(async (seed) => {
        const history = alikeHistory(seed, { oneAtATime: true });
        const group = await realGroup(context, history.topics);
        const topics = Object.fromEntries(
          Object.entries(history.topics).map(([name, size]) => [group.topic(name), size]),
        );
        const config = {
          'bootstrap.servers': inject('broker').bootstrap,
          'group.id': group.id,
          'partition.assignment.strategy': 'cooperative-sticky',
          'heartbeat.interval.ms': 100,
        };
        return { ask: 'lead', config, topics, steps: history.steps };
      }),
    );
    const answers = await askLibrdkafka(cases);
    for (const [at, { topics, steps }] of cases.entries()) {
      let before = {};
      for (const [step, ids] of steps.entries()) {
        const real = Object.fromEntries(ids.map((id) => [id, {}]));
        for (const id of ids)
          for (const [topic, number] of answers[at][step][id]) real[id][topic] = [...(real[id][topic] ?? []), number];
        const first = assign(groupAfter(topics, ids, before), librdkafkaSticky).toJSON();
        const modelled = assign(groupAfter(topics, ids, first), librdkafkaSticky).toJSON();
        context.expect.soft(counts(modelled).join(), JSON.stringify({ before, real })).toEqual(counts(real).join());
        before = real;
      }
    }
  },
);
