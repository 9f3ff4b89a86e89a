// Who scored what against whom: as a table, or as a knockout's bracket.

import { onValue } from "../base/forms.js";
import { html } from "../base/html.js";
import { listLink } from "../base/links.js";
import { Table, name } from "../base/parts.js";
import { score } from "../base/words.js";
import { useState } from "../vendor/preact.js";
import { ranked, withdrawal } from "./standings.js";

const WHOLE_UP_TO = 64; // bots; a larger table is shown a part at a time
const PART = 32;

/** @param {{ standings: Standings }} props */
export function Crosstable({ standings }) {
  const [[top, left], setCorner] = useState([0, 0]);
  const [pointed, setPointed] = useState("");
  const bots = ranked(standings);
  const span = bots.length > WHOLE_UP_TO ? PART : bots.length;
  const columns = bots.slice(left, left + span);
  /** @type {(bot: string, opponent: string) => number | null} */
  const scoreOf = (bot, opponent) =>
    Object.hasOwn(standings.crosstable[bot], opponent) ? standings.crosstable[bot][opponent] : null;
  /** @type {(bot: string, opponent: string) => Markup} */
  const cell = (bot, opponent) => {
    const [ours, theirs] = [scoreOf(bot, opponent), scoreOf(opponent, bot)];
    if (ours === null || theirs === null) return html`<td class=${bot === opponent && "self"} />`;
    return html`<td class=${ours > theirs ? "won" : ours < theirs && "lost"}>
      <a href=${listLink({ tournament: standings.name, bot, opponent })} title="${bot} ${score(ours)}, ${opponent} ${score(theirs)}">
        ${score(ours)}–${score(theirs)}
      </a>
    </td>`;
  };
  /** @type {(label: string, value: number, set: (value: number) => void) => Markup} */
  const part = (label, value, set) => html`<label>
    ${label}
    <select value=${value} onChange=${onValue((chosen) => set(Number(chosen)))}>
      ${bots.map((_, at) => at % span === 0 && html`<option value=${at}>${at + 1} to ${Math.min(at + span, bots.length)}</option>`)}
    </select>
  </label>`;
  const headings = columns.map(
    (bot, index) =>
      html`<th scope="col" title=${bot.name} onClick=${() => setPointed(`${left + index + 1} is ${bot.name}`)}>${left + index + 1}</th>`,
  );
  return html`
    ${
      span < bots.length &&
      html`<div class="filters">
      ${part("Rows", top, (value) => setCorner([value, left]))}
      ${part("Columns", left, (value) => setCorner([top, value]))}
    </div>`
    }
    <${Table} label="Crosstable" class="crosstable" headings=${["Score against", ...headings]}>
      ${bots.slice(top, top + span).map(
        (bot, index) => html`<tr>
          <th scope="row">${top + index + 1}. ${name(bot.name)}${withdrawal(bot)}</th>
          ${columns.map((opponent) => cell(bot.name, opponent.name))}
        </tr>`,
      )}
    <//>
    <p class="note" role="status">${pointed || "A column has the number of that bot's row."}</p>`;
}

/** @param {{ standings: Standings }} props */
export function Bracket({ standings }) {
  const { name: tournament, rounds, round_count: count, bots } = standings;
  const order = standings.bracket ?? [];
  /** @type {(bot: string, text: string, won: boolean) => Markup} */
  const line = (bot, text, won) => html`<div class=${won && "winner"}>
    <span>${name(bot)}${withdrawal(bots.find((each) => each.name === bot))}</span>
    <span>${won && "✓ "}${text}</span>
  </div>`;
  /** @type {(number: number, place: number) => Markup} */
  const box = (number, place) => {
    const { ties = [], byes = [] } = rounds[number - 1] ?? {};
    /** @param {string} bot */
    const here = (bot) => order.indexOf(bot) >> number === place;
    const [tie, bye] = [ties.find((each) => here(each.bots[0])), byes.find(here)];
    if (!tie) {
      return html`<div class="tie open">
        ${bye === undefined ? html`<div>To be decided</div>` : line(bye, "bye", false)}
      </div>`;
    }
    return html`<a class="tie" href=${listLink({ tournament, bot: tie.bots[0], opponent: tie.bots[1] })}>
      ${tie.bots.map((bot, seat) => line(bot, score(tie.scores[seat]), bot === tie.winner))}
    </a>`;
  };
  /** @param {number} number */
  const round = (number) => html`<section>
    <h3>${["Final", "Semi-finals", "Quarter-finals"][count - number] ?? `Round ${number}`}</h3>
    <div>
      ${Array.from({ length: order.length >> number }, (_, place) => html`<div class="slot">${box(number, place)}</div>`)}
    </div>
  </section>`;
  return html`<div class="scroll" tabindex="0" role="group" aria-label="Bracket">
    <div class="bracket">${Array.from({ length: count }, (_, index) => round(index + 1))}</div>
  </div>`;
}
