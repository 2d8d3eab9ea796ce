// KafkaJS publishes no types for its inner modules. internals.ts has those of the parts that the plug-in uses.
declare module 'kafkajs/src/consumer/runner.js' {
  const Runner: { prototype: import('./internals.ts').Runner };
  export default Runner;
}

declare module 'kafkajs/src/consumer/offsetManager/index.js' {
  const OffsetManager: new (options: object) => import('./internals.ts').OffsetManager;
  export default OffsetManager;
}

declare module 'kafkajs/src/errors.js' {
  const errors: Record<
    'KafkaJSError' | 'KafkaJSNonRetriableError' | 'KafkaJSProtocolError',
    new (
      cause: string | object,
    ) => Error
  >;
  export default errors;
}
