// The two shapes of board: what is painted on each, and where a checker stands.
// A place is a point's number in its own seat's counting, or "reserve", "bar" or "off".

import { html } from "../base/html.js";

export const WIDTH = 800;
export const HEIGHT = 560;
export const RADIUS = 22;
export const LEFT_TRAY = 42;
export const RIGHT_TRAY = WIDTH - LEFT_TRAY;
export const POINTS = Array.from({ length: 24 }, (_, index) => index + 1);

const EDGE = 28;
const MIDDLE = HEIGHT / 2;
const HALF = MIDDLE - EDGE;

/** @typedef {{ x: number, y: number, scale?: number }} Spot */
/** @typedef {{ x: number, y: number, width: number, height: number }} Area */

/**
 * @typedef {object} Layout
 * @property {(hasReserve: boolean) => Markup} paint
 * @property {(seat: number) => Markup} numbers
 * @property {(seat: number, place: Place, index: number, count: number) => Spot} spot
 * @property {(place: Place) => Area} area what seat 0 clicks on
 * @property {(sides: Side[]) => Markup} walls
 * @property {boolean} hasCrowns
 */

/** @type {(kind: string, area: Area, rx?: number) => Markup} */
const box = (kind, area, rx = 6) => html`<rect class=${kind} ...${area} rx=${rx} />`;

/** @type {(x: number, y: number, text: Markup) => Markup} */
const caption = (x, y, text) => html`<text class="caption" x=${x} y=${y}>${text}</text>`;

/** @type {(x: number, y: number, width: number, height: number) => Area} */
const around = (x, y, width, height) => ({ x: x - width / 2, y: y - height / 2, width, height });

/** @param {string} leftCaption */
function trays(leftCaption) {
  const middles = [EDGE + HALF / 2 - 2, MIDDLE + HALF / 2 + 2];
  return [
    box("frame", { x: 0, y: 0, width: WIDTH, height: HEIGHT }, 14),
    [LEFT_TRAY, RIGHT_TRAY].map((x) => middles.map((y) => box("tray", around(x, y, 54, HALF - 4)))),
    caption(LEFT_TRAY, EDGE / 2, leftCaption),
    caption(RIGHT_TRAY, EDGE / 2, "off"),
  ];
}

/**
 * Checkers stand in a column from an edge, and overlap once they would not fit.
 * @type {(x: number, fromTop: boolean, index: number, count: number, room?: number, gap?: number) => Spot}
 */
const column = (x, fromTop, index, count, room = 4 * 2 * RADIUS, gap = 0) => {
  const step = Math.min(2 * RADIUS, room / Math.max(count - 1, 1));
  const depth = EDGE + gap + RADIUS + 2 + index * step;
  return { x, y: fromTop ? depth : HEIGHT - depth };
};

/** @param {Place} place */
const trayX = (place) => (place === "off" ? RIGHT_TRAY : LEFT_TRAY);

/** @type {(seat: number, place: Place, index: number) => Spot} */
const inTray = (seat, place, index) => {
  const { x, y } = column(trayX(place), seat === 1, 0, 1, 0, 3);
  return { x, y: y + (seat ? 1 : -1) * index * 13.6 };
};

/** @param {Place} place */
const trayArea = (place) => around(trayX(place), MIDDLE + HALF / 2, 64, HALF);

const POINT_WIDTH = 49;
const BAR_WIDTH = 52;

/**
 * Seat 0 counts from the bottom right, and seat 1 from the top right.
 * @param {number} point
 */
function pointX(point) {
  const fromRight = point <= 12 ? point - 1 : 24 - point;
  const fromMiddle = (fromRight - 5.5) * POINT_WIDTH + (Math.sign(fromRight - 5.5) * BAR_WIDTH) / 2;
  return WIDTH / 2 - fromMiddle;
}

/** @param {number} point */
function triangle(point) {
  const [x, side] = [pointX(point), POINT_WIDTH / 2 - 1];
  const [base, tip] = point <= 12 ? [HEIGHT - EDGE, MIDDLE + 38] : [EDGE, MIDDLE - 38];
  const outline = `M${x - side} ${base}L${x} ${tip}L${x + side} ${base}z`;
  return html`<path class="point shade-${point % 2}" d=${outline} />`;
}

/** @type {Layout} */
const opposed = {
  paint(hasReserve) {
    const width = 6 * POINT_WIDTH;
    const lefts = [(WIDTH - BAR_WIDTH) / 2 - width, (WIDTH + BAR_WIDTH) / 2];
    const felts = lefts.map((x) => box("felt", { x, y: EDGE, width, height: 2 * HALF }, 3));
    return [trays(hasReserve ? "enter" : ""), felts, POINTS.map(triangle)];
  },

  // Numbered for the seat that is moving, since that is how its play is written.
  numbers: (seat) =>
    POINTS.map((p) =>
      caption(pointX(p), p <= 12 ? HEIGHT - EDGE / 2 : EDGE / 2, seat ? 25 - p : p),
    ),

  spot(seat, place, index, count) {
    if (place === "bar") return column(WIDTH / 2, seat === 0, count - 1 - index, count, 100, 70);
    if (typeof place === "string") return inTray(seat, place, index);
    const point = seat ? 25 - place : place;
    return column(pointX(point), point > 12, index, count);
  },

  area(place) {
    if (place === "bar") return around(WIDTH / 2, EDGE + HALF / 2, BAR_WIDTH, HALF);
    if (typeof place === "string") return trayArea(place);
    const y = place > 12 ? EDGE + (HALF - 24) / 2 : HEIGHT - EDGE - (HALF - 24) / 2;
    return around(pointX(place), y, POINT_WIDTH, HALF - 24);
  },

  walls: () => null,
  hasCrowns: false,
};

const CELL_WIDTH = 98;
const CELL_HEIGHT = HALF / 2;
const FIRST_CELL = 122;

/** @param {number} point */
function cell(point) {
  return {
    x: FIRST_CELL + (((point - 1) % 6) + 0.5) * CELL_WIDTH,
    y: EDGE + (Math.floor((point - 1) / 6) + 0.5) * CELL_HEIGHT,
  };
}

/**
 * Four rows of six, so that a wall is built straight down a column.
 * @type {Layout}
 */
const shared = {
  paint() {
    const quarters = [..."ABCD"].map((letter, row) => {
      const y = EDGE + (row + 0.5) * CELL_HEIGHT;
      return [
        box(`felt quarter-${letter}`, around(WIDTH / 2, y, 636, CELL_HEIGHT - 4)),
        html`<text class="quarter" x="108" y=${y}>${letter}</text>`,
      ];
    });
    const pads = POINTS.map(cell).map(
      ({ x, y }) => html`<circle class="pad" cx=${x} cy=${y} r="34" />`,
    );
    return [trays("enter"), quarters, pads];
  },

  numbers: () =>
    POINTS.slice(0, 6).flatMap((p) =>
      [EDGE / 2, HEIGHT - EDGE / 2].map((y) => caption(cell(p).x, y, p)),
    ),

  spot(seat, place, index, count) {
    if (typeof place === "string") return inTray(seat, place, index);
    const { x, y } = cell(place);
    return { x, y: y + (count === 1 ? 0 : index ? -13 : 13), scale: 1.25 };
  },

  area: (place) =>
    typeof place === "string"
      ? trayArea(place)
      : around(cell(place).x, cell(place).y, CELL_WIDTH - 6, CELL_HEIGHT - 12),

  walls: (sides) =>
    POINTS.filter((p) => sides.some((side) => side.points[p - 1] > 1)).map((p) =>
      box("wall", around(cell(p).x, cell(p).y, 80, 100), 8),
    ),

  hasCrowns: true,
};

/** @type {Record<string, Layout>} */
export const LAYOUTS = { opposed, shared };
