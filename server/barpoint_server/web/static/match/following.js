// A match from the server, which grows while it is played.

import { listen } from "../base/api.js";
import { useDocument, useSignal } from "../base/reading.js";
import { useMemo, useState } from "../vendor/preact.js";
import { endOf } from "./playback.js";

/**
 * Once it ends it is read again, with its comments and its check.
 * @param {string} given its id, or the start of that
 * @returns {{ match?: WholeMatch, turn: Turn | null, error?: Error, reload: () => void }}
 */
export function useMatch(given) {
  const [id, setId] = useState(given); // or `last` would come to mean another
  const [later, setLater] = useState(/** @type {Entry[]} */ ([]));
  const [turn, setTurn] = useState(/** @type {Turn | null} */ (null));
  const [kept, keep] = useState(/** @type {WholeMatch | undefined} */ (undefined));
  /** @type {import("../base/reading.js").Reading<WholeMatch>} */
  const { data = kept, error, reload } = useDocument(`matches/${encodeURIComponent(id)}`);
  useSignal(
    (signal) => {
      if (!data) return;
      keep(data);
      let after = data.entries.length;
      if (endOf(data)) return;
      const over = new AbortController();
      const handlers = {
        entries(/** @type {Entry[]} */ entries) {
          after += entries.length;
          setLater((old) => [...old, ...entries]);
        },
        turn: (/** @type {Turn} */ now) => setTurn(now && { ...now, heardAt: performance.now() }),
        end() {
          over.abort();
          setId(data.match_id);
          reload();
        },
      };
      setLater([]);
      const path = () => `matches/${data.match_id}/events?after=${after}`;
      listen(path, handlers, AbortSignal.any([signal, over.signal]));
    },
    [data],
  );
  const match = useMemo(() => {
    const more = later.filter(({ event }) => data && event.seq > data.entries.length);
    return data && more.length ? { ...data, entries: [...data.entries, ...more] } : data;
  }, [data, later]);
  return { match, turn, error, reload };
}
