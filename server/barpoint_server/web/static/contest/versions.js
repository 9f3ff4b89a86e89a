// A team's versions, and what each one's build and trial printed.

import { send } from "../base/api.js";
import { Failure, useAction } from "../base/forms.js";
import { html } from "../base/html.js";
import { matchLink } from "../base/links.js";
import { Missing, Table, badge, figure, rating } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { sentence, when } from "../base/words.js";

/** @type {Record<string, string[]>} */
const STATUSES = {
  waiting: ["being tried", ""],
  failed: ["failed", "bad"],
  active: ["active", "good"],
  inactive: ["works", ""],
};

/** @param {Submission} version */
export const statusOf = ({ status }) => badge(STATUSES[status][0], STATUSES[status][1]);

/**
 * @param {object} props
 * @param {Submission[]} props.versions
 * @param {boolean} props.areUploaded
 * @param {boolean} props.isOpen
 * @param {(version: number) => void} props.show
 * @param {() => void} props.changed
 */
export function Versions({ versions, areUploaded, isOpen, show, changed }) {
  const activate = useAction((/** @type {number} */ version) =>
    send("call/Activate", { version }).then(changed),
  );
  /** @param {Submission} each */
  const row = (each) => html`<tr key=${each.version}>
    <th scope="row">${each.version}${statusOf(each)} <small class="time">${when(each.at)}</small></th>
    <td class="outcome" dir="auto">${each.message}</td>
    ${figure(rating(each.rating))}
    <td class="actions">
      ${areUploaded && html`<button aria-label="Output of version ${each.version}" onClick=${() => show(each.version)}>Output</button>`}
      ${
        areUploaded &&
        isOpen &&
        each.status === "inactive" &&
        html`<button aria-label="Go back to version ${each.version}" onClick=${() => activate.run(each.version)}>Go back</button>`
      }
    </td>
  </tr>`;
  return html`<${Failure} error=${activate.error} />
    <div class="tall">
      <${Table} label="Versions" class="versions" headings=${["Version", "Note", "#Elo", "Actions"]}>
        ${versions.toReversed().map(row)}
      <//>
    </div>`;
}

/** @param {{ version: Submission }} props */
export function VersionOutput({ version: { team, version, status } }) {
  /** @type {import("../base/reading.js").Reading<{ logs: BotOutput[] }>} */
  const { data, error } = useDocument(status === "waiting" ? null : "call/GetLogs", {
    fields: { team, version },
    version: status,
  });
  if (status === "waiting") {
    return html`<div class="panel output">
      <p role="status">Version ${version} is stored, and counts as handed in. It is being built and tried.</p>
      <progress aria-label="The build and the trial" />
    </div>`;
  }
  if (!data) return html`<${Missing} error=${error} />`;
  const [trial, ...matches] = data.logs;
  const works = status !== "failed";
  return html`<div class="panel output">
    <p role="status" class=${works ? "good" : "bad"}>
      <strong>Version ${version} ${works ? "works" : "failed"}:</strong> ${trial.outcome}
    </p>
    ${trial.text && html`<pre tabindex="0">${trial.text}</pre>`}
    ${matches.map(
      ({ match_id: id, outcome, text }) => html`<details>
        <summary>${sentence(outcome)}</summary>
        ${id && html`<p><a href=${matchLink(id)}>Replay it with these prints</a></p>`}
        <pre tabindex="0">${text}</pre>
      </details>`,
    )}
  </div>`;
}
