// Handing a bot in.

import { query, resultOf } from "../base/api.js";
import { Failure, onValue, useAction, useDraft } from "../base/forms.js";
import { html } from "../base/html.js";
import { Empty, name } from "../base/parts.js";
import { counted, size } from "../base/words.js";
import { useRef, useState } from "../vendor/preact.js";
import { fromDrop, fromPicker, pack } from "./packing.js";

/** @typedef {import("./packing.js").Chosen} Chosen */

/**
 * With XMLHttpRequest, since fetch does not tell how much has gone.
 * @param {File} file
 * @param {string} message
 * @param {(share: number) => void} onProgress
 * @returns {Promise<Submission>}
 */
async function upload(file, message, onProgress) {
  const request = new XMLHttpRequest();
  request.open("POST", `api/upload${query({ name: file.name })}`);
  // Not in the address, which a proxy would log.
  request.setRequestHeader("barpoint-private", String(new URLSearchParams({ message })));
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  return resultOf(request.status, request.response);
}

/** @param {{ team: string, limits: UploadLimits, isOpen: boolean, done: (submission: Submission) => void }} props */
export function UploadForm({ team, limits, isOpen, done }) {
  const [chosen, setChosen] = useState(/** @type {Chosen[]} */ ([]));
  const [isOver, setOver] = useState(false);
  const [sent, setSent] = useState(0);
  const [note, setNote] = useDraft(`note of ${team}`);
  const [files, folder] = [
    useRef(/** @type {HTMLElement | null} */ (null)),
    useRef(/** @type {HTMLElement | null} */ (null)),
  ];
  const { run, busy, error } = useAction(async (/** @type {() => Promise<unknown>} */ work) =>
    work(),
  );

  /** @param {Chosen[] | Promise<Chosen[]>} coming */
  const choose = (coming) =>
    run(async () => {
      const found = await coming;
      setChosen(found);
      if (!found.length) await pack(found, limits); // which says that there is nothing in it
    });
  /** @param {Event} event */
  const pick = (event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    if (input.files) choose(fromPicker(input.files, limits));
    input.value = ""; // so that the same file can be chosen again, once it is mended
  };
  /** @param {DragEvent} event */
  const drag = (event) => {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer) choose(fromDrop(event.dataTransfer, limits));
  };
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    run(async () => {
      setSent(0);
      const submission = await upload(await pack(chosen, limits), note, setSent);
      setChosen([]);
      setNote("");
      done(submission);
    });
  };
  // A team that was about to hand in keeps what it had chosen, and hears the referee's refusal.
  if (!isOpen && !chosen.length) return html`<${Empty} what="The contest takes no more uploads" />`;
  const bytes = chosen.reduce((sum, { file }) => sum + file.size, 0);
  const tops = [...new Set(chosen.map(({ path }) => path.split("/")[0]))];
  return html`<form class="panel upload" onSubmit=${submit} onDragOver=${drag} onDragLeave=${drag} onDrop=${drag}>
    <div class="drop ${isOver ? "over" : ""}">
      <p role="status">
        ${
          chosen.length
            ? html`<strong>${name(tops.slice(0, 3).join(", "))}${tops.length > 3 && ", …"}</strong>: ${counted(chosen.length, "file")}, ${size(bytes)}`
            : `Drop a source file, a .zip, a .tar.gz or a folder here. The limit is ${size(limits.bytes)}.`
        }
      </p>
      <div class="buttons">
        <button type="button" onClick=${() => files.current?.click()}>Choose files</button>
        <button type="button" onClick=${() => folder.current?.click()}>Choose a folder</button>
      </div>
      <input ref=${files} type="file" multiple hidden onChange=${pick} />
      <input ref=${folder} type="file" webkitdirectory hidden onChange=${pick} />
    </div>
    <div class="filters">
      <label class="wide">A note for yourselves<input value=${note} maxlength="200" onInput=${onValue(setNote)} /></label>
      <button class="primary" aria-busy=${busy}>Hand in</button>
    </div>
    ${busy && chosen.length > 0 && html`<progress aria-label="Sent" value=${sent} />`}
    <${Failure} error=${error} />
  </form>`;
}
