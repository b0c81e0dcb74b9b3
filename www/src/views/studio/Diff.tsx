import { structuredPatch } from 'diff';
import { Fragment } from 'preact';
import { useMemo } from 'preact/hooks';
import { normalise } from '../../model/text.ts';

const PATIENCE_MS = 500;

export function Diff({ before, after }: { before: string; after: string }) {
  const patch = useMemo(
    () => structuredPatch('', '', normalise(before), normalise(after), '', '', { context: 3, timeout: PATIENCE_MS }),
    [before, after],
  );
  if (!patch) return <p class="diff-note">The two texts differ too much to compare.</p>;
  if (patch.hunks.length === 0) return <p class="diff-note">The two texts are the same.</p>;
  return (
    <pre class="diff">
      {patch.hunks.map(({ newStart, lines }) => (
        <Fragment key={newStart}>
          <small>Line {newStart}</small>
          {lines
            .filter((line) => !line.startsWith('\\'))
            .map((line, index) => {
              const Line = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span';
              return <Line key={index}>{`${line[0]} ${line.slice(1)}`}</Line>;
            })}
        </Fragment>
      ))}
    </pre>
  );
}
