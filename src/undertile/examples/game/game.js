// The whole loop: the player's events move a belief, the belief nudges a regime, and the regime steers the level.
// Add ?seed=7 to the page's address to play one level again.

const { Director, LevelStream, RegimeChain, models } = undertile;
const seed = (new URLSearchParams(location.search).get("seed") ?? Math.random() * 2 ** 32) >>> 0;
const level = new LevelStream(models.levels, seed);
const regimes = new RegimeChain(models.regimes, seed);
const director = new Director(models.modes, regimes);

const REGIME_SECONDS = 10, HINT_SECONDS = 10, CALM_COLUMNS = 60;
const TAGS = { raid: { enemy: 1 }, storm: { gap: 0.5 } }, GENTLE = { gap: -2, hazard: -2, enemy: -2, coin: 1 };
const FLYERS = ["b", "z"];

const game = {
  columns: [], enemies: [], sparks: [], footholds: [], player: null, facing: 1, camera: 0, furthest: 0, coins: 0,
  time: 0, nextRegime: REGIME_SECONDS, hintUntil: 0, hurtUntil: 0, swingUntil: 0, restUntil: 0, calmUntil: 0,
};
const log = ["seconds,player,event"], held = new Set(), element = (id) => document.getElementById(id);

// ---- undertile's part

/** Tell the director what the player did. The names are those of play/modes.toml. */
function tell(event) {
  log.push(`${game.time.toFixed(2)},player-${seed},${event}`);
  director.observe(event, game.time);
}

director.onTrigger = (name) => {
  if (name !== "hint") return;
  game.hintUntil = game.time + HINT_SECONDS;
  game.calmUntil = level.column + CALM_COLUMNS;
  game.nextRegime = game.time; // The trigger has nudged the chain toward calm, so let it step now.
  game.sparks = wayOn(game.footholds.at(-1), 7) ?? [];
};

/** Columns are made just before they come into view, so that steering shows soon. */
function extendLevel() {
  if (game.time >= game.nextRegime) {
    regimes.step();
    game.nextRegime = game.time + REGIME_SECONDS;
  }
  while (level.column < game.camera + VIEW + 2) {
    level.steer({ sections: regimes.sections, tags: level.column < game.calmUntil ? GENTLE : TAGS[regimes.state] ?? {} });
    const { column, rows } = level.next(1);
    game.columns.push(rows.map((tile, y) => spawn(tile, column + 0.5, y + 1)));
  }
}

function showPanel() {
  for (const mode of models.modes.states) element(mode).value = director.probability(mode);
  const [favoured] = Object.entries(regimes.sections).sort((a, b) => b[1] - a[1])[0];
  element("regime").textContent = regimes.state;
  element("ahead").textContent = `${favoured} ahead${level.column < game.calmUntil ? ", with fewer dangers" : ""}`;
  element("distance").textContent = `${game.furthest} columns`;
  element("coins").textContent = `${game.coins} coins`;
  element("hint").hidden = game.time >= game.hintUntil;
}

function saveLog() {
  const href = URL.createObjectURL(new Blob([log.join("\n") + "\n"], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "lantern-log.csv" }).click();
}

// ---- The game's part

/** Takes the player and enemies out of the tiles. */
function spawn(tile, x, y) {
  if (rules.tags.enemy.includes(tile)) game.enemies.push({ tile, x, y, home: x, height: y, way: -1 });
  else if (rules.tiles.start.includes(tile)) game.footholds.push(bodyAt(x, y));
  else return tile;
  return rules.tiles.empty;
}

const wayOn = (body, columns) => findWay(game.columns, body, body.x + columns);

/** Back to the last ground from which there is a way on. */
function respawn() {
  while (game.footholds.length > 1 && !wayOn(game.footholds.at(-1), 14)) game.footholds.pop();
  game.player = { ...game.footholds.at(-1) };
  game.hurtUntil = game.time + 1;
  game.restUntil = game.time + 0.4; // A key that is still held would run straight off the edge again.
}

function updatePlayer() {
  const { columns, player } = game, holds = (...keys) => game.time > game.restUntil && keys.some((key) => held.has(key));
  const way = holds("ArrowRight", "KeyD") - holds("ArrowLeft", "KeyA");
  if (way) game.facing = way;
  if (move(columns, player, way, holds("Space", "ArrowUp", "KeyW"))) tell("jump");
  const x = Math.floor(player.x);
  if (x >= game.furthest + 2) { // Only new ground counts as getting on.
    game.furthest = x;
    tell("run");
  }
  if (rules.tags.coin.includes(tileAt(columns, x, player.y - 0.5))) {
    columns[x][Math.floor(player.y - 0.5)] = rules.tiles.empty;
    game.coins++;
    tell("pickup");
  }
  if (isLost(columns, player)) {
    tell("fall");
    respawn();
  } else if (stands(player) && isFooting(tileAt(columns, player.x, player.y))) {
    if (game.footholds.at(-1).x !== x + 0.5) game.footholds.push(bodyAt(x + 0.5, player.y));
  }
}

/** Enemies pace near home. One that is stamped on or swung at is gone; one that is walked into costs coins. */
function survives(enemy) {
  const { columns, player, time } = game, flies = FLYERS.includes(enemy.tile), ahead = enemy.x + enemy.way / 2;
  const blocked = isSolid(tileAt(columns, ahead, enemy.y - 0.5)) || !flies && !isFooting(tileAt(columns, ahead, enemy.y));
  if (blocked || (enemy.x - enemy.home) * enemy.way > 2) enemy.way *= -1;
  else enemy.x += enemy.way * 1.2 * FRAME;
  if (flies) enemy.y = enemy.height + Math.sin(2 * time + enemy.home) / 2;

  const dx = enemy.x - player.x, dy = enemy.y - player.y, touches = Math.abs(dx) < 0.6 && Math.abs(dy) < 0.7;
  if (time < game.swingUntil && Math.hypot(dx - game.facing * 0.8, dy) < 1.1) return false;
  if (touches && player.vy > 0 && dy > 0.2) {
    player.vy = -0.7 * JUMP;
    tell("sword_swing");
    return false;
  }
  if (touches && time > game.hurtUntil) {
    Object.assign(player, { vx: -2 * RUN * Math.sign(dx), vy: -HOP });
    Object.assign(game, { hurtUntil: time + 1.5, coins: Math.max(game.coins - 3, 0) });
    tell("hurt");
  }
  return dx > -2 * VIEW;
}

function update() {
  game.time += FRAME;
  updatePlayer();
  game.enemies = game.enemies.filter(survives);
  game.sparks = game.player.x > game.sparks.at(-1)?.x ? [] : game.sparks;
  game.camera += (Math.max(game.player.x - 0.4 * VIEW, 0) - game.camera) / 10;
  extendLevel();
}

function swing() {
  game.swingUntil = game.time + 0.2;
  tell("sword_swing");
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (/Arrow|Space/.test(event.code)) event.preventDefault();
  if (!event.repeat) ({ KeyX: swing, KeyR: respawn, KeyL: saveLog })[event.code]?.();
  held.add(event.code);
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

let clock = 0;
function frame(milliseconds) {
  for (clock = Math.max(clock, milliseconds / 1000 - 0.1); clock < milliseconds / 1000; clock += FRAME) update();
  draw(game, regimes.state);
  showPanel();
  requestAnimationFrame(frame);
}

for (const mode of models.modes.states) {
  const label = element("belief").appendChild(document.createElement("label"));
  label.append(mode, Object.assign(document.createElement("progress"), { id: mode }));
}
extendLevel();
respawn();
sheet.decode().then(() => requestAnimationFrame(frame));
