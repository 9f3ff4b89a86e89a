// What can be taken away from a match: a link, a position, a command and the log.

import { copy, download } from "../base/forms.js";
import { html } from "../base/html.js";
import { useState } from "../vendor/preact.js";

/**
 * @param {object} props
 * @param {WholeMatch} props.match
 * @param {import("./playback.js").Playback} props.playback
 * @param {Unanswered[]} props.decisions
 * @param {Turn | null} [props.turn]
 * @param {(seq: number) => string} props.linkTo
 * @param {string | null} props.source flags with which `ask` finds the match; null if it needs the log
 */
export function Tools({ match, playback, decisions, turn, linkTo, source }) {
  const [{ note, text }, setCopied] = useState({ note: "", text: "" });
  const { match_id: id, entries } = match;
  const isOpen = turn?.seq === entries.length && !entries.at(-1)?.event.match_ended;
  const all = isOpen ? [...decisions, { seq: turn.seq + 1, seat: turn.seat }] : decisions;
  // The selected event's own decision, or else the one that it leads to, or else the last.
  const decision = all.find((each) => each.seq >= playback.seq) ?? all.at(-1);
  const before = decision && playback.moments[decision.seq - 2];

  /** @type {(label: string, copied: string | undefined, more?: string) => Markup} */
  const button = (label, copied, more = "") => {
    const click = async () => {
      if (!copied) return setCopied({ note: "No decision has been made yet.", text: "" });
      return setCopied({
        note: `${(await copy(copied)) ? "Copied" : "Copy this"}${more}: `,
        text: copied,
      });
    };
    return html`<button onClick=${click}>${label}</button>`;
  };
  const where = source === null ? `${id}.jsonl` : `${id}${source}`;
  const lines = () => entries.map(({ event }) => `${JSON.stringify(event)}\n`).join("");
  return html`<div class="tools">
    ${button("Copy link", new URL(linkTo(playback.seq), location.href).href)}
    ${button("Copy position", before?.texts?.[decision?.seat ?? 0], before?.seat === decision?.seat && before?.dice ? `, for --dice ${before.dice.join("-")}` : "")}
    ${button("Copy ask command", decision && `barpoint ask mybot.py --match ${where} --seq ${decision.seq - 1}`, source === null ? ", for the downloaded log" : "")}
    <button onClick=${() => download(`${id}.jsonl`, lines())}>Download log</button>
    <output class="copied" tabindex="0">${note}<code>${text}</code></output>
  </div>`;
}
