// A board. It is drawn from its props alone, so a move looks the same however it was reached.

import { html } from "../base/html.js";
import { useMemo } from "../vendor/preact.js";
import { HEIGHT, LAYOUTS, LEFT_TRAY, POINTS, RADIUS, RIGHT_TRAY, WIDTH } from "./layouts.js";

/** @typedef {import("./layouts.js").Layout} Layout */
/** @typedef {{ value: number, owner: number | null }} Cube */

/**
 * @typedef {object} BoardProps
 * @property {string} course
 * @property {Side[] | null} sides by seat
 * @property {{ key: unknown, before: Side[] } | null} [move] the one to mark
 * @property {boolean} [hasReserve]
 * @property {string} [label]
 * @property {number | null} [seat] whose dice and numbers to show
 * @property {number[] | null} [dice]
 * @property {Cube | null} [cube]
 * @property {boolean} [doubled]
 * @property {{ place: Place, kind: string, pick: () => void }[]} [offers] places to click on
 */

/** @type {Place[]} */
const PLACES = ["reserve", "bar", ...POINTS.toReversed(), "off"];
const PIPS = [[4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];
const CROWN = "M-13 9V-9l7 8 6-12 6 12 7-8V9z";

/** @type {(side: Side, place: Place) => number} */
const countAt = (side, place) => (typeof place === "number" ? side.points[place - 1] : side[place]);

/** @param {BoardProps} props */
export function Board(props) {
  const { course, sides, move, hasReserve = false, dice, cube, offers = [] } = props;
  const [layout, seat] = [LAYOUTS[course], props.seat ?? 0];
  const paint = useMemo(() => html`<g>${layout.paint(hasReserve)}</g>`, [layout, hasReserve]);
  const drawn = (sides ?? []).map((side, each) => checkers(layout, each, side, move));
  /** @param {(typeof offers)[number]} offer */
  const area = ({ place, kind, pick }) =>
    html`<rect class="offer ${kind}" data-place=${place} ...${layout.area(place)} rx="8" onClick=${pick} />`;
  return html`<svg class="board" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label=${props.label ?? "Board"}>
    ${paint}
    <g>${layout.numbers(seat)}${sides && layout.walls(sides)}${drawn.map((each) => each.left)}</g>
    <g>${drawn.flatMap((each) => each.standing)}</g>
    <g>
      ${drawn.map((each) => each.tallies)}
      ${sides?.map(scoredLast)}
      ${dice?.map((pips, index) => die(pips, seat, index))}
      ${cube && cubeFace(cube, Boolean(props.doubled))}
    </g>
    <g>${offers.map(area)}</g>
  </svg>`;
}

/**
 * One seat's checkers. Those that the move brought slide in from the places that it emptied.
 * @param {Layout} layout
 * @param {number} seat
 * @param {Side} side
 * @param {BoardProps["move"]} move
 */
function checkers(layout, seat, side, move) {
  const before = move?.before[seat] ?? side;
  /** @type {(place: Place, from: number, count: number) => import("./layouts.js").Spot[]} */
  const spots = (place, from, count) =>
    Array.from({ length: count - from }, (_, n) => layout.spot(seat, place, from + n, count));
  const emptied = PLACES.flatMap((place) =>
    spots(place, countAt(side, place), countAt(before, place)).map((spot) => ({ ...spot, place })),
  );
  const left = emptied
    .filter(({ place }) => typeof place === "number")
    .map(
      ({ x, y, place }) =>
        html`<circle class="left" data-place=${place} cx=${x} cy=${y} r=${RADIUS - 4} />`,
    );
  const standing = PLACES.flatMap((place) =>
    spots(place, 0, countAt(side, place)).map(({ x, y, scale = 1 }, index) => {
      const from = index >= countAt(before, place) ? emptied.shift() : undefined;
      const style = from && { "--from": `${(from.x - x) / scale}px, ${(from.y - y) / scale}px` };
      const isCrown = layout.hasCrowns && typeof place === "number" && index > 0;
      return html`<g key="${seat} ${place} ${index} ${from && move?.key}" transform="translate(${x} ${y}) scale(${scale})">
        <g class="checker seat-${seat} ${from ? "moved" : ""}" style=${style} data-seat=${seat} data-place=${place}>
          <circle class="body" r=${RADIUS - 1} />
          ${isCrown ? html`<path class="crown" d=${CROWN} />` : pattern(seat)}
        </g>
      </g>`;
    }),
  );
  const tallies = PLACES.map((place) => {
    const count = countAt(side, place);
    if (count <= (typeof place === "number" ? 5 : 1)) return null;
    const { x, y } = layout.spot(seat, place, count - 1, count);
    return html`<g class="tally seat-${seat}">
      <circle cx=${x} cy=${y} r="15" /><text x=${x} y=${y}>${count}</text>
    </g>`;
  });
  return { left, standing, tallies };
}

/**
 * The seats differ in pattern as well as in shade: a ring, and a diamond.
 * @param {number} seat
 */
function pattern(seat) {
  return seat
    ? html`<path class="pattern" d="M0-10 10 0 0 10-10 0z" />`
    : html`<circle class="pattern" r="11" />`;
}

/** @type {(pips: number, seat: number, index: number) => Markup} */
const die = (pips, seat, index) => {
  const x = WIDTH / 2 + (seat ? -173 : 173) + (index ? 30 : -30);
  const spots = (PIPS[pips - 1] ?? []).map(
    (at) => html`<circle cx=${((at % 3) - 1) * 12} cy=${(Math.floor(at / 3) - 1) * 12} r="4.4" />`,
  );
  return html`<g class="die seat-${seat}" data-pips=${pips} transform="translate(${x} ${HEIGHT / 2})">
    <rect x="-23" y="-23" width="46" height="46" rx="9" />${spots}
  </g>`;
};

/** @type {(cube: Cube, offered: boolean) => Markup} */
const cubeFace = ({ value, owner }, offered) => {
  const [x, y] = offered
    ? [WIDTH / 2, HEIGHT / 2]
    : [LEFT_TRAY, owner === null ? HEIGHT / 2 : owner ? 58 : HEIGHT - 58];
  return html`<g class="cube" transform="translate(${x} ${y})">
    <rect x="-23" y="-23" width="46" height="46" rx="7" />
    <text>${offered ? `${2 * value}?` : value}</text>
  </g>`;
};

/** @type {(side: Side, seat: number) => Markup} */
const scoredLast = (side, seat) =>
  side.scored_last &&
  html`<text class="star" x=${RIGHT_TRAY} y=${HEIGHT / 2 + (seat ? -22 : 22)}>★</text>`;
