// Documents from the server, kept current for as long as a view shows them.

import { useEffect, useRef, useState } from "../vendor/preact.js";
import { ApiError, get, isPublished, listen, sleep } from "./api.js";

/**
 * @template T
 * @typedef {{ data?: T, error?: ApiError, reload: () => void }} Reading
 */

/**
 * An effect whose signal ends with it.
 * @param {(signal: AbortSignal) => unknown} effect
 * @param {unknown[]} inputs
 */
export function useSignal(effect, inputs) {
  useEffect(() => {
    const controller = new AbortController();
    effect(controller.signal);
    return () => controller.abort();
  }, inputs);
}

/**
 * @param {string | null} path null to read nothing
 * @param {object} [options]
 * @param {number} [options.everyMs] how often to read it again, also after a refusal
 * @param {object} [options.fields] those of a call
 * @param {string} [options.streamed] the kind of message in which its changes come
 * @param {unknown} [options.version] it is read again when this changes
 * @returns {Reading<any>}
 */
export function useDocument(path, { everyMs = 0, fields, streamed, version } = {}) {
  const key = JSON.stringify([path, fields]);
  const [state, setState] = useState(/** @type {Record<string, any>} */ ({}));
  const [reloads, setReloads] = useState(0);
  const latest = useRef("");
  useSignal(
    async (signal) => {
      /** @param {unknown} data */
      const show = (data) => {
        const text = key + JSON.stringify(data);
        if (text === latest.current || signal.aborted) return;
        latest.current = text;
        setState({ key, data });
      };
      while (path) {
        try {
          show(await get(path, signal, fields));
          if (streamed) return listen(() => path, { [streamed]: show }, signal);
        } catch (error) {
          if (signal.aborted) return;
          if (!(error instanceof ApiError)) throw error;
          latest.current = "";
          setState({ key, error });
        }
        if (!everyMs || isPublished) return;
        do await sleep(everyMs, signal);
        while (document.hidden);
      }
    },
    [key, everyMs, reloads, version],
  );
  return { ...(state.key === key && state), reload: () => setReloads((count) => count + 1) };
}

/** @returns {Live | undefined} */
export function useLive() {
  const [live, setLive] = useState(/** @type {Live | undefined} */ (undefined));
  useSignal((signal) => listen(() => "live", { live: setLive }, signal), []);
  return live;
}
