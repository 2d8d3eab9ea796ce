import { type ComponentChildren, type JSX, options, render } from 'preact';
import { messageOf } from '../text/error.ts';
import { printable } from '../text/words.ts';
import { InputName } from './kept.ts';

/** Escapes every text as a terminal's is, so that no name can hide a character or reverse its sentence. */
function escapeAllText(): void {
  options.vnode = (node: { props: unknown }) => {
    // Preact makes a node of each text, with the text for its props.
    if (typeof node.props === 'string' && node.props !== '\n') node.props = printable(node.props);
  };
}

/** One script is both a page and its worker. All computing happens in the worker, so that the page never freezes. */
export function start<Content, Job>(view: (content: Content) => JSX.Element, compute: (job: Job) => unknown): void {
  if (typeof document !== 'undefined') {
    const text = document.getElementById('content')?.textContent ?? '';
    let checksum = 0;
    for (let at = 0; at < text.length; at++) checksum = (Math.imul(checksum, 31) + text.charCodeAt(at)) | 0;
    escapeAllText();
    render(
      <InputName.Provider value={String(checksum)}>{view(JSON.parse(text))}</InputName.Provider>,
      document.getElementById('page') as HTMLElement,
    );
    return;
  }
  self.onmessage = ({ data }: MessageEvent<Job>) => {
    try {
      self.postMessage({ result: compute(data) });
    } catch (error) {
      self.postMessage({ error: messageOf(error) });
    }
  };
}

export function Frame({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <main>
      <h1>
        <span>kafka-rebalance</span> {title}
      </h1>
      {children}
    </main>
  );
}
