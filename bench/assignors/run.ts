import { join } from 'node:path';
import type { Group } from '../../src/index.ts';
import type { Section } from '../section.ts';
import { OURS, PEERS } from './peers.ts';
import { judge, type Quality } from './quality.ts';
import { buildGroup, SHAPES, STATES } from './shapes.ts';
import { summarize } from './summary.ts';
import { Stopped, Worker, writeCase } from './worker.ts';

export interface Showing {
  leadMs?: number;
  assignMs?: number;
  quality?: Quality;
  /** Why a figure is missing. */
  fault?: string;
}

export interface Row {
  shape: string;
  state: string;
  partitions: number;
  alike: boolean;
  showings: Record<string, Showing>;
  coldMs: number;
  peakMegabytes: number;
  /** Against a tenth of the input. */
  growth: { time: number; memory: number };
}

async function show(worker: Worker, group: Group, path: string): Promise<Showing> {
  const showing: Showing = {};
  try {
    await worker.load(path);
    showing.leadMs = await worker.time('lead');
    showing.assignMs = await worker.time('assign');
    showing.quality = await judge(worker, group, path);
    if (!showing.quality) showing.fault = 'invalid';
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    showing.fault = error.message;
  }
  return showing;
}

/** The first call in a new process, and how far it raises that process's memory. */
async function coldCall(path: string): Promise<number[]> {
  const worker = new Worker(OURS);
  await worker.load(path);
  const answer = await worker.ask('cold');
  worker.stop();
  return answer.split(' ').map(Number);
}

export async function benchAssignors(folder: string, only: { peer?: string[]; shape?: string[] }): Promise<Section> {
  const ours = new Worker(OURS);
  const workers = new Map([['ours', ours]]);
  for (const [name, [needs, find]] of Object.entries(PEERS).filter(([name]) => only.peer?.includes(name) ?? true)) {
    const command = find();
    if (command) workers.set(name, new Worker(command));
    else console.error(`Skipping ${name}: it needs ${needs}.`);
  }

  const path = join(folder, 'case');
  const rows: Row[] = [];
  for (const shape of SHAPES.filter(({ name }) => only.shape?.includes(name) ?? true)) {
    for (const state of STATES) {
      const group = buildGroup(shape, state);
      writeCase(path, group);
      const showings: Row['showings'] = {};
      for (const [name, worker] of workers) showings[name] = await show(worker, group, path);
      const [coldMs, peakMegabytes] = await coldCall(path);

      writeCase(path, buildGroup(shape, state, shape.tenth));
      await ours.load(path);
      const time = Number(showings.ours.leadMs) / (await ours.time('lead'));
      const growth = { time, memory: peakMegabytes / Math.max(1, (await coldCall(path))[1]) };
      const partitions = shape.size[0] * shape.size[1];
      rows.push({ shape: shape.name, state, partitions, alike: !shape.reads, showings, coldMs, peakMegabytes, growth });
      const times = Object.entries(showings).map(
        ([name, { leadMs, fault }]) => `${name} ${leadMs?.toFixed(2) ?? fault}`,
      );
      console.error(`${shape.name}, ${state}: ${times.join(', ')}`);
    }
  }
  for (const worker of workers.values()) worker.stop();
  return summarize(rows);
}
