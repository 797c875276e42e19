// The controls for the player's moves, and for the way that levels run.

import { html } from "../dom.js";
import { button, checkbox, group, numberField } from "../widgets.js";

const USUAL_JUMP = { jump_height: 3, jump_distance: 4 };
const DIRECTIONS = ["right", "left", "up", "down"];
const SIZES = {
  height: ["height", { min: 1 }],
  jump_height: ["jump height", { min: 1, step: "any" }],
  jump_distance: ["jump distance", { min: 1, step: "any" }],
  spring_height: ["spring height", { min: 1, step: "any", required: false, placeholder: "auto" }],
  air_jumps: ["air jumps", { min: 0, max: 8 }],
  dash: ["dash", { min: 0 }],
};

export function moveControls({ player, levels }, edit) {
  const set = (table, values) => edit("set", { table, values });
  const size = ([key, [label, range]]) =>
    html(
      "label.setting",
      label,
      numberField(label, {
        max: 64,
        ...range,
        value: player[key],
        onsettle: (value) => set("player", { [key]: value }),
      }),
    );
  const isListed = player?.jumps.length > 0;
  const moves = player && [
    html("p.faint", "Sizes are in tiles."),
    Object.entries(SIZES)
      .filter(([key]) => !(isListed && key in USUAL_JUMP))
      .map(size),
    isListed && html("p.faint", "game.toml lists the cells of each jump."),
    checkbox("wall jump", player.wall_jump, (on) => set("player", { wall_jump: on })),
  ];
  const turn = ({ target: { value } }) =>
    set("levels", { direction: value, wraps: levels.wraps && ["up", "down"].includes(value) });
  const options = DIRECTIONS.map((way) => html("option", { selected: way === levels.direction }, way));
  return [
    group("Player", moves ?? button("Add a player", () => set("player", USUAL_JUMP))),
    group(
      "Levels",
      html("label.setting", "direction", html("select", { "aria-label": "direction", onchange: turn }, options)),
      ["up", "down"].includes(levels.direction) &&
        checkbox("the sides wrap", levels.wraps, (on) => set("levels", { wraps: on })),
    ),
  ];
}
