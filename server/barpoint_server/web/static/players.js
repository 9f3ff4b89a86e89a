// The bar above or below the board: a bot's name, score and clock.

import { botName, duration, html, put, seatMark } from "./dom.js";

export class Player {
  constructor(seat, started) {
    this.seat = seat;
    this.started = started;
    this.notes = html("span", { class: "notes" });
    this.score = html("span", { class: "score", title: "Score" });
    this.clock = html("span", { class: "clock" });
    const name = html("strong", {}, botName(started.bots[seat]));
    this.element = html(
      "div",
      { class: "player", "data-seat": seat },
      seatMark(seat),
      name,
      this.notes,
      this.score,
      this.clock,
    );
  }

  // `turn` is set while a bot is thinking at this very moment.
  show(moment, turn) {
    const { seat, started } = this;
    const thinking = turn?.seat === seat;
    const notes = [
      thinking && "thinking",
      moment.sides?.[seat].scored_last && "★ scored last",
      !moment.present[seat] && "not connected",
    ];
    put(this.notes, notes.filter(Boolean).join(" · "));
    put(
      this.score,
      String(moment.score[seat]),
      started.points > 0 && html("small", {}, ` / ${started.points}`),
    );
    put(this.clock, this.clockText(moment, thinking && turn));
    this.clock.classList.toggle("running", thinking);
  }

  clockText(moment, turn) {
    if (turn) {
      const waited = turn.waited_ms + performance.now() - turn.heardAt;
      return turn.time_left_ms === null
        ? duration(waited)
        : `${duration(Math.max(0, turn.time_left_ms - waited))} left`;
    }
    return this.started.clock.bank_ms
      ? `${duration(moment.banks[this.seat])} left`
      : `${duration(moment.used[this.seat])} used`;
  }
}
