import type { AxisDomain, Axis as D3Axis } from 'd3-axis';
import { select } from 'd3-selection';
import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Cause } from '../group/rebalance.ts';

/** A letter for each cause, so that a mark does not rest on its colour. */
export const CAUSE_LETTERS: Record<Cause, string> = {
  'member-joined': 'J',
  'member-left': 'L',
  'session-timeout': 'S',
  'poll-timeout': 'P',
  'partitions-changed': 'N',
  'subscription-changed': 'C',
  'cooperative-follow-up': 'F',
  'load-changed': 'T',
  unknown: '?',
};

export const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });
/** So that a line does not rest on its colour. */
export const DASHES = ['6 3', '2 3', '10 3 2 3'];

export function LineKey({
  name,
  colour,
  dashes,
}: {
  name: string;
  colour: number;
  dashes: string | undefined;
}): JSX.Element {
  return (
    <li>
      <svg width="22" height="8" aria-hidden="true">
        <path class={`member-line colour-${colour}`} stroke-dasharray={dashes} d="M0 4h22" />
      </svg>{' '}
      {name}
    </li>
  );
}

/** Charts are drawn at their real width, so that their text keeps its size on a phone. */
export function useWidth(): [RefObject<HTMLDivElement>, number] {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(320);
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [box, width];
}

export function Axis<Domain extends AxisDomain>({
  axis,
  x = 0,
  y = 0,
}: {
  axis: D3Axis<Domain>;
  x?: number;
  y?: number;
}): JSX.Element {
  const group = useRef<SVGGElement>(null);
  useLayoutEffect(() => {
    select(group.current as SVGGElement).call(axis);
  });
  return <g class="axis" ref={group} transform={`translate(${x} ${y})`} />;
}

/** Keeps one item per `step` pixels, since more could not be told apart. */
export function thinOut<Item>(items: readonly Item[], position: (item: Item) => number, step: number): Item[] {
  let last = -Infinity;
  return items.filter((item) => {
    if (position(item) - last < step) return false;
    last = position(item);
    return true;
  });
}
