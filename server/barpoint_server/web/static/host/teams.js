// The host's table of teams, with their tokens.

import { send } from "../base/api.js";
import {
  Confirm,
  Failure,
  download,
  onValue,
  onValues,
  useAction,
  useDraft,
} from "../base/forms.js";
import { html } from "../base/html.js";
import { listLink, teamLink } from "../base/links.js";
import { Empty, Table, badge, joined, name } from "../base/parts.js";
import { ENDING_LABELS, counted, when } from "../base/words.js";
import { VersionOutput, statusOf } from "../contest/versions.js";
import { useState } from "../vendor/preact.js";

/** @typedef {TokenHolder & Partial<TeamAtHost>} Team */
/** @typedef {{ name: string, token: string }} NewToken */

/** @type {Record<string, (team: Team) => unknown>} */
const GROUPS = {
  All: () => true,
  "Not handed in": (team) => !team.latest,
  "No working version": (team) => !team.active,
  Failing: (team) => team.latest?.status === "failed" || Object.keys(team.forfeits ?? {}).length,
};

/** @param {{ bots: TokenHolder[], contest: ContestAtHost | null, changed: () => void }} props */
export function Teams({ bots, contest, changed }) {
  const [group, setGroup] = useState("All");
  const [opened, setOpened] = useState("");
  const [revoking, setRevoking] = useState("");
  const [tokens, setTokens] = useState(/** @type {NewToken[]} */ ([]));
  const [names, setNames] = useDraft("new teams");
  /** @param {string[]} added */
  const giveTokens = async (added) => {
    const answer = await send("call/AddBots", { names: added });
    setTokens((old) => [...answer.bots, ...old.filter((each) => !added.includes(each.name))]);
    changed();
  };
  const add = useAction(giveTokens);
  const addTyped = useAction(async () => {
    await giveTokens(
      names
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    );
    setNames("");
  });
  const known = new Map(contest?.teams.map((team) => [team.name, team]));
  /** @type {Team[]} */
  const teams = bots.map((bot) => ({ ...bot, ...known.get(bot.name) }));
  const areUploaded = contest?.terms.entry === "upload";

  /** @param {Team} team */
  const rows = (team) => html`<tr key=${team.name}>
      <th scope="row">
        ${contest ? html`<a href=${teamLink(team.name)}>${name(team.name)}</a>` : name(team.name)}
        ${contest?.withdrawn.includes(team.name) && badge("withdrawn", "bad")}
        ${team.revoked && badge("no token", "bad")}${team.streams > 0 && badge("online", "good")}
      </th>
      ${contest && html`<td class="outcome">${stateOf(team)}</td>`}
      <td class="actions">
        ${
          areUploaded &&
          team.latest &&
          html`<button aria-expanded=${opened === team.name} onClick=${() => setOpened(opened === team.name ? "" : team.name)}>Output</button>
          ${codeLink(team.active ?? team.latest)}`
        }
        ${
          team.revoked
            ? html`<button onClick=${() => add.run([team.name])}>New token</button>`
            : html`<button onClick=${() => setRevoking(team.name)}>Revoke</button>`
        }
      </td>
    </tr>
    ${opened === team.name && html`<tr><td colspan="3"><${VersionOutput} version=${team.latest} /></td></tr>`}`;
  const shown = teams.filter(GROUPS[group]);
  return html`
    ${
      contest &&
      html`<div class="buttons groups">
      ${Object.entries(GROUPS).map(
        ([label, fits]) =>
          html`<button aria-pressed=${label === group} onClick=${() => setGroup(label)}>${label} (${teams.filter(fits).length})</button>`,
      )}
    </div>`
    }
    ${
      shown.length
        ? html`<div class="tall">
          <${Table} label="Teams" class="teams" headings=${["Name", contest && "Its bot", "Actions"]}>${shown.map(rows)}<//>
        </div>`
        : html`<${Empty} what=${teams.length ? "No team is in this group" : "Nobody has a token yet"} />`
    }
    <${Failure} error=${add.error} />
    ${tokens.length > 0 && html`<${NewTokens} tokens=${tokens} />`}
    <form class="panel" onSubmit=${onValues(addTyped.run)}>
      <div class="filters">
        <label class="wide">
          Give tokens to these names, one a line. Everyone sees a name, so give no e-mail address
          <textarea rows="2" required value=${names} onInput=${onValue(setNames)} />
        </label>
        <button aria-busy=${addTyped.busy}>Add</button>
      </div>
      <${Failure} error=${addTyped.error} />
    </form>
    ${
      revoking &&
      html`<${Confirm} action="Revoke the token" work=${() => send("call/RevokeBots", { names: [revoking] }).then(changed)} close=${() => setRevoking("")}>
      <h2>Revoke the token of ${name(revoking)}</h2>
      <p>It is signed out everywhere. It keeps its name and its versions, and you can give it a new token.</p>
    <//>`
    }`;
}

/** @param {Submission} submission */
const codeLink = ({ team, version, digest }) =>
  html`<a class="button" href="api/host/code/${digest}.zip" download="${team} version ${version}.zip">Code of ${version}</a>`;

/** @param {Team} team */
function stateOf({ name: bot, latest, active, forfeits = {} }) {
  if (!latest) return badge("not handed in", "bad");
  const lost = Object.entries(forfeits).map(([ending, count]) => {
    const href = listLink({ bot, ending, result: "lost" });
    return html`<a href=${href}>${counted(count, "match")} (${ENDING_LABELS[ending] ?? ending})</a>`;
  });
  return html`Version ${latest.version}${statusOf(latest)} <small class="time">${when(latest.at)}</small>
    ${active && active.version !== latest.version && ` · version ${active.version} plays`}
    ${latest.error && html`<p class="bad">${latest.error}</p>`}
    ${lost.length > 0 && html`<p>It has forfeited ${joined(lost)}.</p>`}`;
}

/** @param {{ tokens: NewToken[] }} props */
function NewTokens({ tokens }) {
  const lines = tokens.map((each) => `${each.token}  ${each.name}\n`);
  return html`<div class="panel new-tokens" role="status">
    <p><strong>These tokens are shown only now.</strong> Pass each on to its team.</p>
    <dl>${tokens.map((each) => html`<dt>${name(each.name)}</dt><dd><code class="token">${each.token}</code></dd>`)}</dl>
    <button onClick=${() => download("barpoint-tokens.txt", lines.join(""))}>Download them</button>
  </div>`;
}
