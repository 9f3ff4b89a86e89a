// Moving through a match, by buttons or by keys. The keys are the same wherever the focus is.

import { onValue } from "../base/forms.js";
import { html } from "../base/html.js";
import { useLayoutEffect } from "../vendor/preact.js";

const PACES = { Slow: 1400, Normal: 700, Fast: 250, Fastest: 60 };
const TYPING = "input:not([type=range]), textarea, dialog *, form *";

/** @param {{ match: WholeMatch, playback: import("./playback.js").Playback }} props */
export function Controls({ match, playback }) {
  const { seq, length, moment, jump, step } = playback;
  const games = match.entries.slice(0, playback.seen).filter(({ event }) => event.game_started);
  /** @param {number} number */
  const toGame = (number) => games[number - 1] && jump(games[number - 1].event.seq);
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    PageUp: () => step(-10),
    PageDown: () => step(10),
    Home: () => jump(playback.firstBoard),
    End: playback.toEnd,
    " ": playback.toggle,
    "[": () => toGame(moment.game - 1),
    "]": () => toGame(moment.game + 1),
  };
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const press = (event) => {
      const target = /** @type {Element} */ (event.target);
      if (event.ctrlKey || event.metaKey || event.altKey || target.matches(TYPING)) return;
      if (!keys[event.key] || (event.key === " " && target.matches("button, summary, select")))
        return;
      event.preventDefault();
      keys[event.key]();
    };
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  });
  /** @type {(label: string, key: string, shown: string, text: string) => Markup} */
  const button = (label, key, shown, text) =>
    html`<button aria-label=${label} title="${label} (${shown})" onClick=${keys[key]}>${text}</button>`;
  return html`<div class="controls">
    ${button("Start", "Home", "Home", "«")}
    ${button("Back", "ArrowLeft", "←", "‹")}
    <button class="primary" title="Play or pause (Space)" onClick=${playback.toggle}>
      ${playback.mode === "paused" ? "Play" : "Pause"}
    </button>
    ${button("Forward", "ArrowRight", "→", "›")}
    ${button("End", "End", "End", "»")}
    <input type="range" min="1" max=${length} value=${seq} aria-label="Event" onInput=${onValue((to) => jump(Number(to)))} />
    ${
      Boolean(match.entries[0].event.match_started?.points) &&
      html`<select aria-label="Game" title="Game ([ and ])" value=${moment.game || 1} onChange=${onValue((to) => toGame(Number(to)))}>
      ${games.map((_, index) => html`<option value=${index + 1}>Game ${index + 1}</option>`)}
    </select>`
    }
    <select aria-label="Pace" value=${playback.paceMs} onChange=${onValue((ms) => playback.setPace(Number(ms)))}>
      ${Object.entries(PACES).map(([pace, ms]) => html`<option value=${ms}>${pace}</option>`)}
    </select>
  </div>`;
}
