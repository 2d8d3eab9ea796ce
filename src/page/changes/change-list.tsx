import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { listSome } from '../../text/words.ts';
import { CommandOffer } from '../same-command.tsx';
import type { Change } from './changes.ts';
import type { Changed } from './use-changes.ts';

/** Everything that the controls have changed, so that nothing is in force unseen. */
export function ChangeList<Item extends Change>({ changed }: { changed: Changed<Item, unknown> }): JSX.Element {
  const { listed, change, command, isTyping } = changed;
  const box = useRef<HTMLElement>(null);
  const [hasUndone, setUndone] = useState(false);
  const offer = <CommandOffer {...command} />;
  if (listed.length === 0 && !hasUndone) return <div class="changes">{offer}</div>;
  const undo = (left: Item[], isLastButton: boolean): void => {
    // The focus would go with the button, so the list stays and takes it.
    if (isLastButton) box.current?.focus();
    setUndone(true);
    change(left);
  };
  const allBut = (at: number): Item[] => listed.toSpliced(at, 1).map(({ item }) => item);
  return (
    <section class="panel changes" aria-label="Your changes" ref={box} tabIndex={-1}>
      <h3>Your changes</h3>
      {listed.length === 0 && <p class="muted">There are none.</p>}
      <ul>
        {listed.map(({ fault, text }, at) => (
          <li key={at}>
            <button
              type="button"
              aria-label={`Undo change ${at + 1}`}
              title="Undo this change"
              // The second click of a double click would find the next change in this place.
              onClick={({ detail }) => detail < 2 && undo(allBut(at), at === listed.length - 1)}
            >
              ✕
            </button>
            <div>
              {fault === undefined ? text : <s>{text}</s>}
              {fault !== undefined && !isTyping && (
                <p class="fault" role="alert">
                  This change is not applied: {fault}
                </p>
              )}
            </div>
          </li>
        ))}
      </ul>
      {offer}
      {listed.length > 0 && (
        <div class="controls">
          <button type="button" onClick={() => undo([], true)}>
            Undo all changes
          </button>
        </div>
      )}
    </section>
  );
}

/** The strategies that the page was made with, and that a change has left out of its figures. */
export function LeftOut({
  made = [],
  shown,
}: {
  made?: [string, unknown][];
  shown?: [string, unknown][];
}): JSX.Element | null {
  const names = made.map(([name]) => name).filter((name) => !shown?.some(([each]) => each === name));
  if (names.length === 0) return null;
  return (
    <p role="status">
      This page cannot recompute {listSome(names)} after a change. Run the command above for the full comparison.
    </p>
  );
}
