// Generated levels, and the controls that shape them.

import { ask, changeDetector, coalesced, remembered, studio } from "../api.js";
import { approve, approvedAs } from "../approve.js";
import { fill, html } from "../dom.js";
import { focusKeys, focusOn, focusedKey, redraw } from "../gallery.js";
import { amountControls, noSteering, planControl, prune } from "../steering.js";
import { button, group, notice, numberField, picture, slider } from "../widgets.js";

const COUNT = 8;

const placeOf = ({ at, columns: [first, stop] }) => [at, at + stop - first];

export function candidatesView({ open }) {
  const usual = () => ({ length: studio.state.style.length, seed: 1, steering: noSteering(), pins: [] });
  const settings = remembered("candidates", usual());
  const [controls, message, list] = [html("aside"), html(""), html(".cards")];
  const [isRefitted, hasNewControls] = [changeDetector(), changeDetector()];
  let levels = [];
  let outdated = true;
  let lastOpened;

  // A refit judges the batch again but keeps it: the designer may have an eye on another of its levels.
  const load = coalesced(async () => {
    const fresh = outdated || !levels.length;
    const pins = settings.pins.map(({ level, columns, at }) => ({ key: level.key, columns, at }));
    outdated = false;
    list.ariaBusy = true;
    try {
      levels = await (fresh
        ? ask("generate", { ...settings, pins, count: COUNT })
        : ask("judge", { keys: levels.map(({ key }) => key) }));
      fill(message);
    } catch (error) {
      levels = [];
      if (error.gone) change({ pins: [] });
      else
        fill(
          message,
          notice(
            error.message,
            button("Reset the controls", () => change(usual())),
          ),
        );
    }
    await redraw(list, levels, { open: openOne, approve: approveOne, pinned: pins.map(placeOf) });
    list.ariaBusy = false;
  });

  function generate() {
    outdated = true;
    load();
  }

  function change(changes) {
    Object.assign(settings, changes);
    drawControls();
    generate();
  }

  function openOne(level) {
    lastOpened = level.key;
    open(level);
  }

  const approveOne = (level) => level && !approvedAs(level) && approve(level, load);
  const nextSeed = (step) => () => change({ seed: Math.max(settings.seed + step, 0) });

  function pinRow(pin) {
    const [first, stop] = pin.columns;
    const piece = picture(pin.level);
    piece.style.width = `${(100 * pin.level.width) / (stop - first)}%`;
    piece.style.translate = `${(-100 * first) / pin.level.width}%`;
    const remove = () => change({ pins: settings.pins.filter((other) => other !== pin) });
    return html(
      ".pin",
      html(".piece", { style: { "max-width": `${(56 * (stop - first)) / pin.level.height}px` } }, piece),
      html("span.faint", "at"),
      numberField("Column of the pin", { value: pin.at, min: 0, onchange: (at) => generate((pin.at = at)) }),
      button("Remove the pin", remove, { symbol: "cross", kind: "quiet", compact: true }),
    );
  }

  function drawControls() {
    const { length, seed, steering, pins } = settings;
    fill(
      controls,
      group(
        "Batch",
        html(
          ".seed",
          html("span", "seed"),
          numberField("Seed", {
            value: seed,
            min: 0,
            max: 1e9,
            onchange: (value) => generate((settings.seed = value)),
          }),
          button("Next", nextSeed(1), { symbol: "roll", key: "N", kind: "primary" }),
        ),
        slider("length", {
          value: length,
          min: 20,
          max: 500,
          step: 10,
          describe: String,
          onchange: (value) => generate((settings.length = value)),
        }),
      ),
      planControl(steering, generate, "Add sections in order, or leave it to the model."),
      amountControls(steering, generate),
      group(
        "Pins",
        pins.length
          ? pins.map(pinRow)
          : html("p.faint", "Select columns in any level and pin them to have them in every candidate."),
      ),
      html(
        ".group",
        button("Reset the controls", () => change(usual())),
      ),
    );
  }

  return {
    element: html(".split", controls, html(".scroller", message, list)),
    keys: {
      ...focusKeys(list),
      n: nextSeed(1),
      b: nextSeed(-1),
      a: () => approveOne(levels.find(({ key }) => key === focusedKey())),
    },
    pin({ key, name, width, height }, columns) {
      const apart = settings.pins.filter((pin) => pin.at >= columns[1] || placeOf(pin)[1] <= columns[0]);
      prune(settings.steering);
      change({
        length: Math.max(settings.length, Math.min(width, columns[1] + 20)),
        pins: [...apart, { level: { key, name, width, height }, columns, at: columns[0] }],
      });
    },
    enter: () => focusOn(list, lastOpened),
    update() {
      const { sections, tags, fit } = studio.state.style;
      prune(settings.steering);
      if (hasNewControls(sections, tags)) drawControls();
      if (isRefitted(fit)) load();
    },
  };
}
