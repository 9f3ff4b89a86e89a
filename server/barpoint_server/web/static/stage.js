// A board between its two bots, at one event of a log that may still be growing.

import { Board } from "./board.js";
import { html } from "./dom.js";
import { Player } from "./players.js";
import { firstMoment, momentAfter } from "./timeline.js";

const CLOCK_TICK_MS = 100;

export class Stage {
  constructor(match, signal, onStep = () => {}) {
    this.started = match.entries[0].event.match_started;
    this.entries = [];
    this.moments = [];
    this.seq = 1;
    this.turn = null;
    this.playing = false;
    this.paceMs = 700;
    this.onStep = onStep;
    this.board = new Board(match.course);
    this.players = [0, 1].map((seat) => new Player(seat, this.started));
    this.element = html(
      "div",
      { class: "stage" },
      this.players[1].element,
      this.board.element,
      this.players[0].element,
    );
    this.add(match.entries);
    const ticker = setInterval(() => this.turn && this.showPlayers(), CLOCK_TICK_MS);
    signal.addEventListener("abort", () => {
      clearInterval(ticker);
      this.pause();
    });
  }

  get ended() {
    return this.entries.at(-1).event.match_ended ?? null;
  }

  get firstBoardSeq() {
    return this.moments.findIndex((moment) => moment.sides) + 1 || this.entries.length;
  }

  add(entries) {
    for (const entry of entries) {
      const index = entry.event.seq - 1;
      const before = this.moments[index - 1] ?? firstMoment(this.started);
      this.entries[index] = entry;
      this.moments[index] ??= momentAfter(before, entry.event, this.started, entry.positions);
    }
    if (this.playing && !this.timer) this.advance();
  }

  setTurn(turn) {
    this.turn = turn && { ...turn, heardAt: performance.now() };
    this.showPlayers();
  }

  go(seq) {
    this.seq = Math.min(Math.max(seq, 1), this.entries.length);
    this.board.show(this.moments[this.seq - 1]);
    this.showPlayers();
    this.onStep();
  }

  showPlayers() {
    const now = this.turn?.seq === this.seq && this.seq === this.entries.length;
    this.players.forEach((player) =>
      player.show(this.moments[this.seq - 1], now ? this.turn : null),
    );
  }

  // Bots finish a game in milliseconds, so even a live match is shown at a pace.
  play() {
    this.pause();
    this.playing = true;
    this.advance();
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.playing = false;
  }

  advance() {
    this.timer = null;
    if (this.seq === this.entries.length) {
      this.playing = !this.ended;
      return this.onStep();
    }
    const { event } = this.entries[this.seq];
    const beats = event.game_ended ? 2 : event.acted ? 1 : event.presence ? 0.1 : 0.5;
    this.timer = setTimeout(() => this.advance(), beats * this.paceMs);
    this.go(this.seq + 1);
  }
}
