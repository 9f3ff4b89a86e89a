// A board. Checkers keep their elements from one position to the next, so CSS can move them.

import { put, svg } from "./dom.js";
import { CUBE_X, HEIGHT, LAYOUTS, OFF_X, RADIUS, WIDTH } from "./layouts.js";

const PIPS = {
  1: [4],
  2: [2, 6],
  3: [2, 4, 6],
  4: [0, 2, 6, 8],
  5: [0, 2, 4, 6, 8],
  6: [0, 2, 3, 5, 6, 8],
};

export class Board {
  constructor(course) {
    this.layout = LAYOUTS[course];
    this.stacks = [new Map(), new Map()]; // by seat: the checkers at each place, bottom first
    [this.paint, this.under, this.checkers, this.over] = [0, 1, 2, 3].map(() => svg("g"));
    this.element = svg(
      "svg",
      { class: "board", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
      this.paint,
      this.under,
      this.checkers,
      this.over,
    );
    this.hasReserve = null;
    this.left = [];
  }

  show({ sides, texts, seat, dice, cube, doubled }) {
    const hasReserve = Boolean(this.hasReserve || sides?.some((side) => side.reserve));
    if (hasReserve !== this.hasReserve) put(this.paint, this.layout.paint(hasReserve));
    this.hasReserve = hasReserve;
    if (sides !== this.sides)
      this.left = [0, 1].flatMap((each) => this.arrange(each, counts(sides?.[each])));
    this.sides = sides;
    this.element.setAttribute("aria-label", texts ? `Board: ${texts[0]}` : "Board");
    put(
      this.under,
      this.layout.numbers(seat),
      sides && this.layout.walls(sides),
      this.left.length <= 6 && this.left,
    );
    put(
      this.over,
      this.tallies(),
      sides?.map(scoredLast),
      dice?.map((pips, index) => die(pips, seat, index)),
      cube && cubeFace(cube, doubled),
    );
  }

  // Moves checkers from places that have too many to those with too few. Returns where they were.
  arrange(seat, wanted) {
    const [stacks, loose, left] = [this.stacks[seat], [], []];
    for (const [place, stack] of stacks) {
      const count = stack.length;
      stack.forEach((checker) => checker.classList.remove("moved"));
      while (stack.length > (wanted.get(place) ?? 0)) {
        loose.push(stack.pop());
        const { x, y } = this.layout.spot(seat, place, stack.length, count);
        if (typeof place === "number")
          left.push(svg("circle", { class: "left", cx: x, cy: y, r: RADIUS - 4 }));
      }
    }
    const few = loose.length <= 6;
    for (const [place, count] of wanted) {
      const stack = stacks.get(place) ?? stacks.set(place, []).get(place);
      while (stack.length < count) {
        const moving = loose.shift();
        const checker = this.checkers.appendChild(moving ?? newChecker(seat)); // last, so on top
        if (moving) getComputedStyle(checker).transform; // or it would jump instead of sliding
        checker.classList.toggle("moved", Boolean(moving) && few);
        stack.push(checker);
      }
      stack.forEach((checker, index) => {
        const { x, y, scale = 1 } = this.layout.spot(seat, place, index, count);
        checker.dataset.place = place;
        checker.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
      });
    }
    loose.forEach((checker) => checker.remove());
    return left;
  }

  // The number on top of a stack that overlaps.
  tallies() {
    return this.stacks.map((stacks, seat) =>
      [...stacks].map(([place, { length }]) => {
        if (length <= (typeof place === "number" ? 5 : 1)) return null;
        const { x, y } = this.layout.spot(seat, place, length - 1, length);
        return svg(
          "g",
          { class: `tally seat-${seat}` },
          svg("circle", { cx: x, cy: y, r: 15 }),
          svg("text", { x, y }, length),
        );
      }),
    );
  }
}

function counts(side) {
  if (!side) return new Map();
  const points = side.points.map((count, index) => [index + 1, count]);
  return new Map([
    ["reserve", side.reserve],
    ["bar", side.bar],
    ...points.reverse(),
    ["off", side.off],
  ]);
}

// The seats differ in pattern as well as in shade: a ring, and a diamond.
function newChecker(seat) {
  const pattern = seat
    ? svg("path", { class: "pattern", d: "M0-10 10 0 0 10-10 0z" })
    : svg("circle", { class: "pattern", r: 11 });
  return svg(
    "g",
    { class: `checker seat-${seat}`, "data-seat": seat },
    svg("circle", { class: "body", r: RADIUS - 1 }),
    pattern,
  );
}

function die(pips, seat, index) {
  const x = WIDTH / 2 + (seat ? -173 : 173) + (index ? 30 : -30);
  const spots = (PIPS[pips] ?? []).map((at) =>
    svg("circle", { cx: ((at % 3) - 1) * 12, cy: (Math.floor(at / 3) - 1) * 12, r: 4.4 }),
  );
  const face = svg("rect", { x: -23, y: -23, width: 46, height: 46, rx: 9 });
  return svg(
    "g",
    { class: `die seat-${seat}`, "data-pips": pips, transform: `translate(${x} ${HEIGHT / 2})` },
    face,
    spots,
  );
}

function cubeFace({ value, owner }, offered) {
  const [x, y] = offered
    ? [WIDTH / 2, HEIGHT / 2]
    : [CUBE_X, owner === null ? HEIGHT / 2 : owner ? 58 : HEIGHT - 58];
  const face = svg("rect", { x: -23, y: -23, width: 46, height: 46, rx: 7 });
  return svg(
    "g",
    { class: "cube", transform: `translate(${x} ${y})` },
    face,
    svg("text", {}, offered ? `${2 * value}?` : value),
  );
}

function scoredLast(side, seat) {
  return (
    side.scored_last &&
    svg("text", { class: "star", x: OFF_X, y: HEIGHT / 2 + (seat ? -22 : 22) }, "★")
  );
}
