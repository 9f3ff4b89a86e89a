// Small boards of the matches that are running.

import { html } from "../base/html.js";
import { listLink, matchLink } from "../base/links.js";
import { name, seatMark } from "../base/parts.js";
import { counted, when } from "../base/words.js";
import { Board } from "../board/board.js";
import { useRef } from "../vendor/preact.js";
import { playedIn } from "./list.js";
import { firstMoment, momentAfter } from "./timeline.js";

const STALE_MS = 5 * 60_000;

/** @param {{ live?: Live, most?: number, children: Markup }} props `children` stand for none */
export function LiveBoards({ live, most = Infinity, children }) {
  if (!live) return null;
  const shown = live.matches.slice(0, most).toReversed();
  return html`<div class="cards">
      ${shown.length ? shown.map((match) => html`<${Card} key=${match.match_id} match=${match} />`) : children}
    </div>
    ${
      live.total > shown.length &&
      html`<p class="pages">
      <a href=${listLink({ ending: "unfinished" })}>All ${counted(live.total, "running match")} ›</a>
    </p>`
    }`;
}

/** @param {{ match: Live["matches"][number] }} props */
function Card({ match }) {
  const { started, recent } = match;
  const { current: known } = useRef({ moment: firstMoment(started), seq: 0 });
  for (const event of recent.filter((each) => each.seq > known.seq)) {
    const before = event.seq === known.seq + 1 ? known.moment : { ...known.moment, sides: null };
    const after = momentAfter(before, { event }, started);
    known.moment = { ...after, sides: after.sides ?? known.moment.sides };
    known.seq = event.seq;
  }
  const last = recent.at(-1)?.at ?? match.started_at;
  const isStale = Date.now() - Date.parse(last) > STALE_MS;
  const state = isStale
    ? `no move since ${when(last)}`
    : !known.moment.sides && "waiting for its bots";
  /** @param {number} seat */
  const player = (seat) =>
    html`<div class="player">${seatMark(seat)}<strong>${name(started.bots[seat])}</strong></div>`;
  // The few recent events may not tell the cube.
  return html`<a class="card" href=${matchLink(match.match_id)}>
    ${player(1)}
    <${Board} ...${known.moment} course=${match.course} cube=${null} />
    ${player(0)}
    <small>${playedIn(match)}${state && ` · ${state}`}</small>
  </a>`;
}
