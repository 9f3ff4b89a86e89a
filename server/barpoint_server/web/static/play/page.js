// Choosing a bot to play.

import { send } from "../base/api.js";
import { Failure, onValue, onValues, useAction } from "../base/forms.js";
import { html } from "../base/html.js";
import { Missing, useTitle } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { matchLength, sentence } from "../base/words.js";
import { useState } from "../vendor/preact.js";
import { SeatPage } from "./seat.js";

const KINDS = { "built-in": "Built-in bots", baseline: "Baselines", team: "Teams" };
const LENGTHS = [0, 3, 5, 7];

/** @param {ViewProps} props */
export function PlayPage({ parts: [id], filters }) {
  return id ? html`<${SeatPage} id=${id} />` : html`<${Choice} filters=${filters} />`;
}

/** @param {{ filters: Filters }} props */
function Choice({ filters }) {
  /** @type {import("../base/reading.js").Reading<{ opponents: Opponent[] }>} */
  const { data, error } = useDocument("opponents", { everyMs: 10_000 });
  /** @type {import("../base/reading.js").Reading<Index>} */
  const { data: index } = useDocument("index");
  /** @type {import("../base/reading.js").Reading<Seat>} */
  const { data: seat } = useDocument("seat", { everyMs: 2000 });
  const [chosen, setChosen] = useState(filters.opponent ?? "greedy");
  const [wanted, setWanted] = useState(filters.variant);
  const start = useAction(async (/** @type {Filters} */ fields) => {
    location.hash = `#/play/${(await send("seat/take", fields)).match_id}`;
  });
  useTitle("Play");
  if (!data || !index || !seat) return html`<${Missing} error=${error} />`;
  const opponent = data.opponents.find((each) => each.name === chosen);
  const variants = opponent?.variant ? [opponent.variant] : Object.keys(index.variants);
  const usual = wanted ?? data.opponents.find((each) => each.variant)?.variant;
  /** @param {[string, string]} group */
  const group = ([kind, label]) => {
    const own = data.opponents.filter((each) => each.kind === kind);
    const options = own.map(({ name }) => html`<option key=${name} value=${name}>${name}</option>`);
    return own.length > 0 && html`<optgroup label=${label}>${options}</optgroup>`;
  };
  return html`<article class="entrance">
    <h1>Play a bot</h1>
    ${
      seat.match_id &&
      html`<p class="ruled">You are in a match. <a href="#/play/${seat.match_id}">Carry on with it</a></p>`
    }
    <form class="panel" onSubmit=${onValues(start.run)}>
      <label>
        Opponent
        <select name="opponent" required value=${chosen} onChange=${onValue(setChosen)}>
          ${Object.entries(KINDS).map(group)}
        </select>
      </label>
      ${!opponent && html`<${Failure} error="${chosen} cannot play a guest just now: choose another" />`}
      <label>
        Game
        <select name="variant" value=${variants.find((each) => each === usual) ?? variants[0]} onChange=${onValue(setWanted)}>
          ${variants.map((each) => html`<option key=${each} value=${each}>${index.variants[each]}</option>`)}
        </select>
      </label>
      ${opponent?.variant && html`<p class="muted">This bot plays only the contest's game. A built-in bot plays them all.</p>`}
      <label>
        Length
        <select name="points">
          ${LENGTHS.map((points) => html`<option value=${points}>${sentence(matchLength(points))}</option>`)}
        </select>
      </label>
      <${Failure} error=${start.error} />
      <button class="primary" aria-busy=${start.busy}>Start</button>
      <p class="muted">You play as a guest. The match is logged and can be watched, and counts for no rating.</p>
    </form>
  </article>`;
}
