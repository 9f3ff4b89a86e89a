// The two shapes of board: what is painted on each, and where a checker stands.
// A place is a point's number in its own seat's counting, or "reserve", "bar" or "off".

import { svg } from "./dom.js";

export const WIDTH = 800;
export const HEIGHT = 560;
export const RADIUS = 22;

const EDGE = 28;
const MIDDLE = HEIGHT / 2;
const LEFT_TRAY = 42;
const RIGHT_TRAY = WIDTH - LEFT_TRAY;

const box = (name, x, y, width, height, rx = 6) =>
  svg("rect", { class: name, x, y, width, height, rx });
const caption = (x, y, text) => svg("text", { class: "caption", x, y }, text);

function trays(leftCaption) {
  const tall = MIDDLE - EDGE - 4;
  return [
    box("frame", 0, 0, WIDTH, HEIGHT, 14),
    [LEFT_TRAY, RIGHT_TRAY].map((x) =>
      [EDGE, MIDDLE + 4].map((y) => box("tray", x - 27, y, 54, tall)),
    ),
    caption(LEFT_TRAY, EDGE / 2, leftCaption),
    caption(RIGHT_TRAY, EDGE / 2, "off"),
  ];
}

// Checkers stand in a column from an edge, and overlap once they would not fit.
function column(x, fromTop, index, count, room = 4 * 2 * RADIUS, gap = 0) {
  const step = Math.min(2 * RADIUS, room / Math.max(count - 1, 1));
  const depth = EDGE + gap + RADIUS + 2 + index * step;
  return { x, y: fromTop ? depth : HEIGHT - depth };
}

function inTray(seat, place, index) {
  const { x, y } = column(place === "off" ? RIGHT_TRAY : LEFT_TRAY, seat === 1, 0, 1, 0, 3);
  return { x, y: y + (seat ? 1 : -1) * index * 13.6 };
}

const POINT_WIDTH = 49;
const BAR_WIDTH = 52;

// Seat 0 counts from the bottom right, and seat 1 from the top right.
function pointX(point) {
  const fromRight = point <= 12 ? point - 1 : 24 - point;
  const fromMiddle = (fromRight - 5.5) * POINT_WIDTH + (Math.sign(fromRight - 5.5) * BAR_WIDTH) / 2;
  return WIDTH / 2 - fromMiddle;
}

const POINTS = Array.from({ length: 24 }, (_, index) => index + 1);

const opposed = {
  paint(hasReserve) {
    const half = 6 * POINT_WIDTH;
    const triangle = (point) => {
      const [x, side] = [pointX(point), POINT_WIDTH / 2 - 1];
      const [base, tip] = point <= 12 ? [HEIGHT - EDGE, MIDDLE + 38] : [EDGE, MIDDLE - 38];
      return svg("path", {
        class: `point shade-${point % 2}`,
        d: `M${x - side} ${base}L${x} ${tip}L${x + side} ${base}z`,
      });
    };
    const felt = (x) => box("felt", x, EDGE, half, HEIGHT - 2 * EDGE, 3);
    return [
      trays(hasReserve ? "enter" : ""),
      felt((WIDTH - BAR_WIDTH) / 2 - half),
      felt((WIDTH + BAR_WIDTH) / 2),
      POINTS.map(triangle),
    ];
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

  walls: () => [],
};

const CELL_WIDTH = 98;
const CELL_HEIGHT = (HEIGHT - 2 * EDGE) / 4;
const FIRST_CELL = 122;

function cell(point) {
  return {
    x: FIRST_CELL + (((point - 1) % 6) + 0.5) * CELL_WIDTH,
    y: EDGE + (Math.floor((point - 1) / 6) + 0.5) * CELL_HEIGHT,
  };
}

// Four rows of six, so that a wall is built straight down a column.
const shared = {
  paint() {
    const quarter = (letter, row) => [
      box(`felt quarter-${letter}`, 82, EDGE + row * CELL_HEIGHT + 2, 636, CELL_HEIGHT - 4),
      svg("text", { class: "quarter", x: 108, y: EDGE + (row + 0.5) * CELL_HEIGHT }, letter),
    ];
    return [
      trays("enter"),
      [..."ABCD"].map(quarter),
      POINTS.map((p) => svg("circle", { class: "pad", cx: cell(p).x, cy: cell(p).y, r: 34 })),
    ];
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

  walls: (sides) =>
    POINTS.filter((p) => sides.some((side) => side.points[p - 1] > 1)).map((p) => [
      box("wall", cell(p).x - 40, cell(p).y - 50, 80, 100, 8),
    ]),
};

export const LAYOUTS = { opposed, shared };
export const CUBE_X = LEFT_TRAY;
export const OFF_X = RIGHT_TRAY;
