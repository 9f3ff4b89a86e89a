// Making one decision: on the board by mouse or touch, or with the same choices as buttons.

import { html } from "../base/html.js";
import { name } from "../base/parts.js";
import { sentence } from "../base/words.js";
import { useLayoutEffect, useRef } from "../vendor/preact.js";

const LISTED_WHOLE = 14; // of more moves, the checker is chosen first

/** @type {Record<string, string>} */
const QUESTIONS = {
  PROMPT_KIND_NAME_DOUBLE: "Name a double to play.",
  PROMPT_KIND_OFFER_CUBE: "Roll, or double the stakes?",
  PROMPT_KIND_ANSWER_CUBE: "You are doubled. Take, or drop the game?",
};

/** @typedef {(place: Place | null) => void} Select */
/** @typedef {(picks: number[]) => void} SetPicks */

/** @param {Decision} decision */
const numbered = ({ choices }) => choices.map((move, number) => ({ ...move, number }));

/**
 * The places to click on. A checker with only one move makes it at once.
 * @param {Decision} decision
 * @param {Place | null} selected
 * @param {Select} select
 * @param {SetPicks} pick
 */
export function offersOf(decision, selected, select, pick) {
  const moves = numbered(decision);
  /** @type {Map<Place, { place: Place, kind: string, pick: () => void }>} */
  const offers = new Map();
  for (const { source: place, number } of moves) {
    const isOnly = moves.filter((move) => move.source === place).length === 1;
    const click = () =>
      isOnly ? pick([...decision.picks, number]) : select(place === selected ? null : place);
    offers.set(place, { place, kind: place === selected ? "selected" : "source", pick: click });
  }
  // Where two dice lead to one place, the first listed is the lower.
  for (const { target: place, number } of moves.filter((m) => m.source === selected).toReversed()) {
    offers.set(place, { place, kind: "target", pick: () => pick([...decision.picks, number]) });
  }
  return [...offers.values()];
}

/**
 * @param {object} props
 * @param {Decision | null} props.decision
 * @param {import("../match/timeline.js").Moment} props.moment
 * @param {string} props.opponent
 * @param {Place | null} props.selected
 * @param {Select} props.select
 * @param {SetPicks} props.pick
 * @param {(choice: object) => void} props.answer
 * @param {() => void} props.resign
 */
export function Choices({ decision, moment, opponent, selected, select, pick, answer, resign }) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  const undo = () => {
    if (selected !== null) select(null);
    else if (decision?.picks.length) pick(decision.picks.slice(0, -1));
  };
  useKeys(list, undo, `${decision?.seq} ${decision?.picks} ${selected}`);
  const { picks = [], made = [], words = [], index = null } = decision ?? {};
  const moves = decision ? numbered(decision) : [];
  const open = moves.filter((move) => selected === null || move.source === selected);
  /** @type {(text: Markup, click: () => void, kind?: string) => Markup} */
  const button = (text, click, kind) =>
    html`<button key=${text} class=${kind} onClick=${click}>${text}</button>`;
  /** @param {(typeof moves)[number]} move */
  const moveButton = ({ text, die, number }) => {
    const isTwice = open.filter((other) => other.text === text).length > 1;
    return button(isTwice ? `${text} with ${die}` : text, () => pick([...picks, number]));
  };
  const sources = new Map(open.map((move) => [move.source, move.text.split("/")[0]]));
  const question = () => {
    if (!decision)
      return moment.sides
        ? html`${name(opponent)} is to play…`
        : html`${name(opponent)} is starting…`;
    if (words.length) return QUESTIONS[decision.kind] ?? "Choose.";
    if (index !== null) return "Confirm your play, or undo it.";
    const played = made.length
      ? `, and have played ${made.map((move) => move.die).join(" and ")}`
      : "";
    const dice = decision.dice.length ? ` You have ${decision.dice.join("-")}${played}.` : "";
    return `Your move.${dice} ${selected === null ? "Choose a checker." : "Choose where it goes."}`;
  };
  return html`<p role="status"><strong>${question()}</strong></p>
    <p class="made">${made.map((move) => move.text).join(" ")}</p>
    <div class="buttons choices" ref=${list} role="group" aria-label="Your choices">
      ${words.map((word, at) => button(sentence(word), () => answer({ index: at }), at === 0 && words.length === 2 ? "primary" : ""))}
      ${
        open.length > LISTED_WHOLE && selected === null
          ? [...sources].map(([place, text]) => button(`${text}…`, () => select(place)))
          : open.map(moveButton)
      }
      ${index !== null && button("Confirm", () => answer({ index }), "primary")}
    </div>
    <div class="buttons">
      <button disabled=${!picks.length && selected === null} title="Undo (Backspace)" onClick=${undo}>Undo</button>
      <button disabled=${!decision} onClick=${resign}>Resign</button>
    </div>`;
}

/**
 * The arrows go through the choices, and Backspace undoes. The focus stays with the choices.
 * @param {{ current: HTMLElement | null }} list
 * @param {() => void} undo
 * @param {string} step it changes when the choices do
 */
function useKeys(list, undo, step) {
  const buttons = () => [...(list.current?.querySelectorAll("button") ?? [])];
  useLayoutEffect(() => {
    const isElsewhere = document.activeElement?.matches("dialog *, a, summary, header *, .moves");
    if (!isElsewhere) buttons()[0]?.focus({ preventScroll: true });
  }, [step]);
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const press = (event) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (event.altKey || document.querySelector("dialog[open]")) return;
      if (event.key === "Backspace") undo();
      if (!by) return;
      const all = buttons();
      all.at((all.findIndex((each) => each === document.activeElement) + by) % all.length)?.focus();
      event.preventDefault();
    };
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  });
}
