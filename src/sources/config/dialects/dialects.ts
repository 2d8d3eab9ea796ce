import { CONNECT_WORKER, CONNECTOR } from './connect.ts';
import type { Dialect } from './dialect.ts';
import { DOTNET, MICRONAUT, QUARKUS, STREAMS } from './frameworks.ts';
import { PLAIN } from './plain.ts';
import { SPRING } from './spring.ts';

/** An entry goes to the first row that has a reading for it. */
export const DIALECTS: Dialect[] = [CONNECTOR, CONNECT_WORKER, STREAMS, SPRING, QUARKUS, MICRONAUT, DOTNET, PLAIN];
