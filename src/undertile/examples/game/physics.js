// How the player moves, in tiles and seconds. A body's x is its middle, and its y its feet.
// As game.toml says, it gets onto a ledge of 3 and over a gap of 4, and no more. It falls at most 2 rows for each
// column that it runs, because that is the drift that undertile counts on for such a jump.

const ROWS = 14, FRAME = 1 / 60;
const RUN = 5.5, GRIP = 70, GRAVITY = 56, JUMP = 19.7, HOP = 7, FASTEST_FALL = 2 * RUN;
const HALF_WIDTH = 0.275, HEIGHT = 0.9;
const GRACE = 4; // A jump still counts for a few frames after the ground has gone.

const SOLID = new Set(rules.tiles.solid), FOOTING = new Set([...SOLID, ...rules.tiles.one_way]);
const isSolid = (tile) => SOLID.has(tile), isFooting = (tile) => FOOTING.has(tile);
const tileAt = (columns, x, y) => columns[Math.floor(x)]?.[Math.floor(y)];
const bodyAt = (x, y) => ({ x, y, vx: 0, vy: 0, grace: 0, spent: false });
const stands = (body) => body.grace === GRACE;
const isLost = (columns, { x, y }) => y > ROWS + 1 || rules.tiles.deadly.includes(tileAt(columns, x, y - 0.4));

/** One frame. `way` is -1, 0 or 1, and a jump goes higher while it is held. True if the body took off. */
function move(columns, body, way, jump) {
  const takesOff = jump && !body.spent && body.grace > 0;
  body.spent = jump && (body.spent || takesOff);
  body.grace = takesOff ? 0 : Math.max(body.grace - 1, 0);
  body.vx += Math.max(-GRIP * FRAME, Math.min(way * RUN - body.vx, GRIP * FRAME));
  body.vy = Math.min((takesOff ? -JUMP : jump ? body.vy : Math.max(body.vy, -HOP)) + GRAVITY * FRAME, FASTEST_FALL);

  const x = body.x + body.vx * FRAME, side = x + Math.sign(body.vx) * HALF_WIDTH;
  if (side < 0 || isSolid(tileAt(columns, side, body.y - 0.001)) || isSolid(tileAt(columns, side, body.y - HEIGHT))) {
    body.x = Math.round(side) - Math.sign(body.vx) * (HALF_WIDTH + 0.001);
    body.vx = 0;
  } else body.x = x;

  const y = body.y + body.vy * FRAME;
  const meets = (is, row) => is(tileAt(columns, body.x - HALF_WIDTH, row)) || is(tileAt(columns, body.x + HALF_WIDTH, row));
  if (body.vy > 0 && body.y - 0.001 <= Math.floor(y) && meets(isFooting, y)) {
    Object.assign(body, { y: Math.floor(y), vy: 0, grace: GRACE });
  } else if (body.vy < 0 && meets(isSolid, y - HEIGHT)) {
    Object.assign(body, { y: Math.ceil(y - HEIGHT) + HEIGHT + 0.001, vy: 0 });
  } else body.y = y;
  return takesOff;
}

/** The bodies along a way to ground at column `goal`, or null. It tries all keys, from the furthest place first. */
function findWay(columns, start, goal) {
  const waiting = [{ ...start, before: null }], seen = new Set(); // `waiting` is in order of x.
  while (waiting.length) {
    const from = waiting.pop();
    if (from.x >= goal && stands(from) || from.x >= columns.length) {
      const bodies = [];
      for (let body = from; body; body = body.before) bodies.push(body);
      return bodies.reverse();
    }
    for (const [way, jump] of [[-1, true], [-1, false], [0, true], [0, false], [1, true], [1, false]]) {
      const { x, y, vx, vy, grace, spent } = from, body = { x, y, vx, vy, grace, spent, before: from };
      for (let frame = 0; frame < 4 && !isLost(columns, body); frame++) move(columns, body, way, jump);
      const rough = [4 * body.x, 4 * body.y, body.vx / 4, body.vy / 3, body.spent, body.grace > 0];
      const key = rough.reduce((sum, part) => sum * 128 + Math.round(part), 0);
      if (seen.has(key) || isLost(columns, body) || body.x < start.x - 20) continue;
      seen.add(key);
      waiting.splice(waiting.findLastIndex((other) => other.x <= body.x) + 1, 0, body);
    }
  }
  return null;
}
