// What the forms share. One that fails says why, and keeps what was typed.

import { useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { html } from "./html.js";
import { sentence } from "./words.js";

/**
 * @template {unknown[]} A
 * @param {(...given: A) => Promise<unknown>} work
 */
export function useAction(work) {
  const [{ busy, error }, setState] = useState({ busy: false, error: "" });
  const running = useRef(false);
  /** @param {A} given */
  const run = async (...given) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: "" });
    const failure = await work(...given).then(
      () => "",
      (/** @type {Error} */ reason) => reason.message,
    );
    running.current = false;
    setState({ busy: false, error: failure });
  };
  return { run, busy, error };
}

/**
 * A text that outlasts a reload, and the end of a session.
 * @param {string} key
 * @returns {[string, (text: string) => void]}
 */
export function useDraft(key) {
  const [, redraw] = useState("");
  /** @param {string} text */
  const keep = (text) => {
    sessionStorage.setItem(key, text);
    redraw(`${key} ${text}`);
  };
  return [sessionStorage.getItem(key) ?? "", keep];
}

/**
 * @param {(value: string) => unknown} handle
 * @returns {(event: Event) => unknown}
 */
export const onValue = (handle) => (event) =>
  handle(/** @type {HTMLInputElement} */ (event.target).value);

/**
 * @param {(values: Filters) => unknown} handle
 * @returns {(event: SubmitEvent) => void}
 */
export const onValues = (handle) => (event) => {
  event.preventDefault();
  const fields = new FormData(/** @type {HTMLFormElement} */ (event.target));
  handle(/** @type {Filters} */ (Object.fromEntries(fields)));
};

/** @param {{ error?: string }} props */
export function Failure({ error }) {
  return error ? html`<p class="failure" role="alert">${sentence(error)}</p>` : null;
}

/**
 * A question that must be answered before anything else is done.
 * @param {{ action: string, work: () => Promise<unknown>, close: () => void, children: Markup }} props
 */
export function Confirm({ action, work, close, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const { run, busy, error } = useAction(() => work().then(() => dialog.current?.close()));
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return html`<dialog ref=${dialog} aria-label=${action} onClose=${close}>
    ${children}
    <${Failure} error=${error} />
    <div class="buttons">
      <button type="button" onClick=${() => dialog.current?.close()}>Cancel</button>
      <button type="button" class="primary" aria-busy=${busy} onClick=${run}>${action}</button>
    </div>
  </dialog>`;
}

/**
 * @param {string} text
 * @returns {Promise<boolean>} false on a page without TLS, which has no clipboard
 */
export async function copy(text) {
  const copying = navigator.clipboard?.writeText(text).then(() => true);
  return (await copying?.catch(() => false)) ?? false;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
