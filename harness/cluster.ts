import { Broker, type BrokerOptions, freePort, newClusterId } from './broker.ts';

/** Three real brokers on 127.0.0.1, any one of which may be killed. Their node ids are their positions plus one. */
export class ThreeBrokers {
  readonly brokers = [new Broker(), new Broker(), new Broker()];

  get bootstrap(): string {
    return this.brokers.map((broker) => broker.bootstrap).join();
  }

  async start(settings: BrokerOptions['settings']): Promise<this> {
    const controllers = await Promise.all(this.brokers.map(async () => `127.0.0.1:${await freePort()}`));
    const quorum = { clusterId: newClusterId(), controllers };
    const replicated = {
      'offsets.topic.replication.factor': 3,
      'offsets.topic.num.partitions': 6,
      'auto.create.topics.enable': false,
    };
    const started = await Promise.allSettled(
      this.brokers.map((broker, at) =>
        broker.start({ quorum, nodeId: at + 1, settings: { ...replicated, ...settings } }),
      ),
    );
    const failure = started.find((each) => each.status === 'rejected');
    if (!failure) return this;
    await this.stop();
    throw failure.reason;
  }

  async stop(): Promise<void> {
    await Promise.all(this.brokers.map((broker) => broker.stop()));
  }
}
