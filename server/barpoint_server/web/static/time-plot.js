// The time that each decision took: seat 1's above the line and seat 0's below, as on the board.

import { duration, html, put, seatMark, svg } from "./dom.js";

export class TimePlot {
  constructor(onPick) {
    this.length = 1;
    this.bars = svg("g");
    this.cursor = svg("line", { class: "cursor", y1: -50, y2: 50 });
    this.scale = html("span");
    const onclick = ({ clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      onPick(Math.round(((clientX - left) / width) * this.length));
    };
    const shape = { viewBox: "0 -50 1000 100", preserveAspectRatio: "none" };
    const plot = svg(
      "svg",
      { ...shape, role: "img", "aria-label": "Time used for each decision", onclick },
      this.bars,
      this.cursor,
    );
    const legend = html("span", {}, "Time used: ", seatMark(1), " above, ", seatMark(0), " below");
    this.element = html(
      "figure",
      { class: "time-plot" },
      html("figcaption", {}, legend, this.scale),
      plot,
    );
  }

  draw(entries) {
    this.length = entries.length + 1;
    const decisions = entries.map(({ event }) => event).filter((event) => event.acted?.thinking_ms);
    const longest = decisions.reduce((most, { acted }) => Math.max(most, acted.thinking_ms), 0);
    const width = Math.min(Math.max(1400 / this.length, 1), 14);
    const bar = ({ seq, acted }) => {
      const height = Math.max(1, (48 * acted.thinking_ms) / longest) * (acted.seat ? -1 : 1);
      return `M${(1000 * seq) / this.length - width / 2} 0v${height}h${width}V0z`;
    };
    const ofSeat = (seat) =>
      decisions
        .filter(({ acted }) => acted.seat === seat)
        .map(bar)
        .join("");
    put(
      this.bars,
      [0, 1].map((seat) => svg("path", { class: `bars-${seat}`, d: ofSeat(seat) })),
      svg("line", { class: "axis", x2: 1000 }),
    );
    put(this.scale, longest ? `longest ${duration(longest)}` : "every decision under 1 ms");
  }

  select(seq) {
    for (const end of ["x1", "x2"]) this.cursor.setAttribute(end, (1000 * seq) / this.length);
  }
}
