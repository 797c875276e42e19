// Draws the game with the art that game.toml names. Nothing here touches undertile.

const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
const SCALE = canvas.height / ROWS, VIEW = canvas.width / SCALE;
const SKIES = { calm: [52, 84, 140], raid: [104, 44, 70], storm: [26, 32, 54] };
const sheet = Object.assign(new Image(), { src: `data:image/png;base64,${rules.art.sheet}` });
let sky = SKIES.calm;

function draw({ columns, player, enemies, sparks, camera, time, facing, hurtUntil, swingUntil }, regime) {
  pen.imageSmoothingEnabled = false;
  pen.setTransform(SCALE, 0, 0, SCALE, 0, 0);
  drawSky(camera, time, regime);
  pen.translate(-Math.round(camera * SCALE) / SCALE, 0);
  for (let x = Math.floor(camera); x < camera + VIEW; x++) {
    columns[x].forEach((tile, y) => {
      const joins = [[0, -1], [1, 0], [0, 1], [-1, 0]].map(([dx, dy]) => (columns[x + dx]?.[y + dy] ?? tile) === tile);
      const cell = rules.art.tiles[tile] ?? rules.art.joined[tile] + joins.reduce((sum, same, k) => sum + (same << k), 0);
      if (cell >= 0) sprite(cell, x + 0.5, y + 1 + (rules.tags.coin.includes(tile) ? Math.sin(4 * time + x) / 12 : 0));
    });
  }
  for (const { tile, x, y, way } of enemies) sprite(rules.art.tiles[tile], x, y, -way);
  sparks.forEach(({ x, y }, k) => glow(x, y - 0.45, 0.22 + Math.sin(8 * time - k) / 12, 1));
  glow(player.x, player.y - 0.5, 3, 0.16);
  if (time < swingUntil) glow(player.x + facing * 0.8, player.y - 0.5, 1.1, 0.9);
  const bob = stands(player) && player.vx ? Math.abs(Math.sin(14 * time)) / 10 : 0;
  if (time > hurtUntil || time % 0.16 < 0.08) sprite(rules.art.tiles.S, player.x, player.y - bob, facing);
}

function drawSky(camera, time, regime) {
  sky = sky.map((part, k) => part + ((SKIES[regime] ?? SKIES.calm)[k] - part) / 60);
  const fade = pen.createLinearGradient(0, 0, 0, ROWS);
  fade.addColorStop(0, rules.art.background);
  fade.addColorStop(1, `rgb(${sky})`);
  pen.fillStyle = fade;
  pen.fillRect(0, 0, VIEW, ROWS);
  pen.fillStyle = "#fff7";
  const rain = regime === "storm";
  for (let k = 1; k < 60; k++) { // stars, or rain
    const x = (k * k * 7.31 - camera / 20) % VIEW, y = (k * 3.77 + rain * time * 16) % ROWS;
    pen.fillRect((x + VIEW) % VIEW, y, 1 / 20, rain ? 0.5 : 1 / 20);
  }
  pen.fillStyle = "#11142c55";
  for (const far of [6, 3]) { // hills
    pen.beginPath();
    for (let x = 0; x <= VIEW; x += 0.25) {
      const at = x + camera / far + far * 9;
      pen.lineTo(x, 12 - far * 0.7 + Math.sin(at / 3) + Math.sin(at / 1.3) / 2);
    }
    pen.lineTo(VIEW, ROWS);
    pen.lineTo(0, ROWS);
    pen.fill();
  }
}

/** A cell of the sheet, standing on (x, y). */
function sprite(cell, x, y, facing = 1) {
  const { size } = rules.art, across = sheet.width / size;
  pen.save();
  pen.translate(Math.round(x * SCALE) / SCALE, Math.round(y * SCALE) / SCALE);
  pen.scale(facing, 1);
  pen.drawImage(sheet, (cell % across) * size, Math.floor(cell / across) * size, size, size, -0.5, -1, 1, 1);
  pen.restore();
}

function glow(x, y, radius, strength) {
  const light = pen.createRadialGradient(x, y, 0, x, y, radius);
  light.addColorStop(0, `rgb(255 225 140 / ${strength})`);
  light.addColorStop(1, "rgb(255 225 140 / 0)");
  pen.fillStyle = light;
  pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}
