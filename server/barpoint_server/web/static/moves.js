// The list of a match's events.

import { html, seatMark } from "./dom.js";

const KINDS = [
  "match_started",
  "game_started",
  "rolled",
  "acted",
  "passed",
  "refused",
  "presence",
  "game_ended",
  "match_ended",
];

export class MoveList {
  constructor(onPick) {
    const onclick = ({ target }) =>
      target.closest("li") && onPick(Number(target.closest("li").dataset.seq));
    this.element = html("ol", { class: "moves", tabindex: 0, "aria-label": "Events", onclick });
    new ResizeObserver(() => this.centre()).observe(this.element);
  }

  // Adds an entry, or replaces it once its comment is public.
  set({ event, text }) {
    const kind = KINDS.find((name) => name in event) ?? "unknown";
    const seat =
      event.presence?.change === "PRESENCE_CHANGE_RESTARTED" ? undefined : event[kind]?.seat;
    const comment = event.acted?.comment && html("q", { dir: "auto" }, event.acted.comment);
    const row = html(
      "li",
      { class: kind, "data-seq": event.seq },
      html("span", { class: "seq" }, event.seq),
      seat === undefined ? html("span") : seatMark(seat),
      html("span", {}, text, comment),
    );
    const old = this.element.children[event.seq - 1];
    if (old) old.replaceWith(row);
    else this.element.append(row);
  }

  select(seq) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.element.children[seq - 1].setAttribute("aria-current", "step");
    if (seq === this.seq) return; // new events must not undo the reader's scrolling
    this.seq = seq;
    this.centre();
  }

  // It scrolls the list, and never the page.
  centre() {
    const [list, row] = [this.element, this.element.children[this.seq - 1]];
    list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
  }
}
