import type { ComponentChildren } from 'preact';
import type { Task } from './compute.ts';

export interface ViewProps<T extends Task> {
  task: T;
  onChange: (task: Task) => void;
  /** Buttons to show with the controls. */
  actions?: ComponentChildren;
}
