import { defaultKeymap, history, historyKeymap, isolateHistory, undo } from '@codemirror/commands';
import { Annotation, EditorSelection } from '@codemirror/state';
import { EditorView, highlightActiveLine, highlightActiveLineGutter, keymap, lineNumbers } from '@codemirror/view';
import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

const byControl = Annotation.define<true>();

/** What the page does to the editor. Each change is one step of its undo. */
export interface EditorHandle {
  /** With `isByControl`, the change is not reported back. */
  write(text: string, isByControl: boolean): void;
  goTo(line: number): void;
  undo(): void;
  text(): string;
}

function handleOf(view: EditorView): EditorHandle {
  return {
    write(text, isByControl) {
      const old = view.state.doc.toString();
      let [head, tail] = [0, 0];
      while (head < old.length && old[head] === text[head]) head++;
      while (tail < Math.min(old.length, text.length) - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
      const changes = { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) };
      const annotations = [isolateHistory.of('full'), ...(isByControl ? [byControl.of(true)] : [])];
      if (old !== text)
        view.dispatch({ changes, annotations, effects: isByControl ? [] : EditorView.scrollIntoView(0) });
    },
    goTo(number) {
      const { from, to } = view.state.doc.line(Math.min(number, view.state.doc.lines));
      view.dispatch({
        selection: EditorSelection.range(to, from),
        effects: EditorView.scrollIntoView(from, { y: 'center' }),
      });
      view.focus();
    },
    undo: () => undo(view),
    text: () => view.state.doc.toString(),
  };
}

interface Props {
  first: string;
  handle: RefObject<EditorHandle>;
  onText: (text: string, isTyped: boolean) => void;
  labelledBy: string;
}

export function Editor({ first, handle, onText, labelledBy }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const listener = useRef(onText);
  listener.current = onText;
  useLayoutEffect(() => {
    const view = new EditorView({
      doc: first,
      parent: box.current as HTMLDivElement,
      extensions: [
        lineNumbers(),
        highlightActiveLine(),
        highlightActiveLineGutter(),
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.contentAttributes.of({ id: 'editor', 'aria-labelledby': labelledBy }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (!docChanged || transactions.some((each) => each.annotation(byControl))) return;
          listener.current(
            state.doc.toString(),
            transactions.some((each) => each.isUserEvent('input') || each.isUserEvent('delete')),
          );
        }),
      ],
    });
    handle.current = handleOf(view);
    return () => view.destroy();
  }, []);
  return <div class="editor" ref={box} />;
}
