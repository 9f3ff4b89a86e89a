// Asking for unrated matches against a rival, and following them.

import { send } from "../base/api.js";
import { Failure, onValue, onValues, useAction, useDraft } from "../base/forms.js";
import { html } from "../base/html.js";
import { matchLink } from "../base/links.js";
import { joined, name } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { useEffect, useState } from "../vendor/preact.js";

const REFRESH_MS = 700;
const KEPT = 5;

/** @param {{ team: string, ladder: LadderRow[], open: OpenChallenge[], rival?: string }} props */
export function Challenges({ team, ladder, open, rival }) {
  const [made, setMade] = useDraft(`challenges of ${team}`);
  const [opponent, setOpponent] = useState(rival);
  const known = [
    ...made.split(" ").filter(Boolean).map(Number),
    ...open.map((each) => each.number),
  ];
  const numbers = [...new Set(known)].sort((one, other) => other - one).slice(0, KEPT);
  useEffect(() => setMade(numbers.join(" ")), [numbers.join(" ")]);
  const { run, busy, error } = useAction(async (/** @type {Filters} */ fields) => {
    const { number } = await send("call/CreateChallenge", {
      opponent: fields.opponent,
      matches: fields.count,
    });
    setMade(`${number} ${made}`);
  });
  const rivals = ladder
    .map((bot) => bot.name)
    .filter((bot) => bot !== team)
    .sort();
  return html`<form class="panel" onSubmit=${onValues(run)}>
    <div class="filters">
      <label class="wide">
        Rival
        <select name="opponent" value=${opponent ?? rivals[0]} onChange=${onValue(setOpponent)} autofocus=${Boolean(rival)}>
          ${rivals.map((bot) => html`<option key=${bot} value=${bot}>${bot}</option>`)}
        </select>
      </label>
      <label>Matches<input name="count" type="number" min="1" max="50" defaultValue="2" required /></label>
      <button aria-busy=${busy}>Challenge</button>
    </div>
    <${Failure} error=${error} />
    <p class="muted">A challenge's matches are live and unrated.</p>
    ${numbers.map((number) => html`<${Challenge} key=${number} number=${number} team=${team} />`)}
  </form>`;
}

/** @param {{ number: number, team: string }} props */
function Challenge({ number, team }) {
  const [isOver, setOver] = useState(false);
  const { data, error } = useDocument("call/GetChallenge", {
    fields: { number },
    everyMs: isOver ? 0 : REFRESH_MS,
  });
  useEffect(() => setOver(Boolean(data?.over) || error?.status === 404), [data, error]);
  if (!data) return null;
  /** @type {Standings} */
  const { bots, remaining } = JSON.parse(data.json);
  const [own, other] = bots[0].name === team ? bots : bots.toReversed();
  /** @type {string[]} */
  const ids = data.match_ids;
  return html`<p class="challenge">
    Against ${name(other.name)}: <strong>${own.wins} won, ${own.draws} drawn, ${own.losses} lost</strong>
    ${data.over ? "." : `, with ${remaining} to play.`}
    ${data.error && html` <span class="bad">It was cut short: ${data.error}.</span>`}
    ${ids.length > 0 && [" Watch ", joined(ids.map((id, at) => html`<a href=${matchLink(id)} aria-label="Match ${at + 1}">${at + 1}</a>`))]}
  </p>`;
}
