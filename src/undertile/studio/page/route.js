// The player's way through a level, drawn over its picture.

import { svg } from "./dom.js";

const LONGEST_STEP = 3;

export function routeOver({ route, width, height }) {
  if (!route) return null;
  const d = legs(route.cells.map(([x, y]) => [x + 0.5, Math.max(y + 0.5, 0)]))
    .map(curve)
    .join("");
  const stuck =
    route.stuck &&
    svg(
      "g.stuck",
      { transform: `translate(${route.stuck.map((at) => Math.max(at, 0) + 0.5)})` },
      svg("circle", { r: 0.6 }),
      svg("path", { d: "M-.25-.25l.5.5M.25-.25l-.5.5" }),
    );
  return svg(
    "svg.route",
    { viewBox: `0 0 ${width} ${height}` },
    svg("path.casing", { d }),
    svg("path.way", { d }),
    stuck,
  );
}

/** The line breaks where the route goes round the level's side, or takes a warp or a passage. */
function legs(cells) {
  const found = [];
  cells.forEach((cell, place) => {
    const isLeap = !place || cell.some((value, axis) => Math.abs(value - cells[place - 1][axis]) > LONGEST_STEP);
    if (isLeap) found.push([]);
    found.at(-1).push(cell);
  });
  return found;
}

/** Rounds off the corners that the grid puts into a jump. */
function curve(cells) {
  const points = cells.map((cell, place) =>
    cell.map((value, axis) => ((cells[place - 1] ?? cell)[axis] + 4 * value + (cells[place + 1] ?? cell)[axis]) / 6),
  );
  const halfway = (place) =>
    points[place].map((value, axis) => (value + (points[place + 1] ?? points[place])[axis]) / 2);
  return points.map((point, place) => (place ? `Q${point} ${halfway(place)}` : `M${point}`)).join("");
}
