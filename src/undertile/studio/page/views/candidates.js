// Generated levels, and the controls that shape them.

import { ask, changeDetector, coalesced, refresh, remembered, studio } from "../api.js";
import { approve, approvedAs } from "../approve.js";
import { counted, fill, html } from "../dom.js";
import { forget, latest } from "../draft.js";
import { focusKeys, focusOn, focusedKey, redraw } from "../gallery.js";
import { amountControls, noSteering, planControl, prune } from "../steering.js";
import { button, complain, group, notice, numberField, picture, slider, toast } from "../widgets.js";

const COUNT = 8;

const LONGEST = 500;
const ROOM_TO_FINISH = 20;

const placeOf = ({ at, length }) => [at, at + length];

export function candidatesView({ open }) {
  const roomForPins = () => studio.state.pins.map((pin) => placeOf(pin)[1] + ROOM_TO_FINISH);
  const usual = () => ({
    length: Math.max(studio.state.style.length, ...roomForPins()),
    seed: 1,
    steering: noSteering(),
  });
  const settings = remembered("candidates", usual());
  const [controls, pinList, message, list] = [html("aside"), html(".pins"), html(""), html(".cards")];
  const [isRefitted, hasNewControls, hasNewRules, hasNewPins, hasOtherPins, hasNewFiles] = Array.from(
    { length: 6 },
    changeDetector,
  );
  let levels = [];
  let outdated = true;
  let lastOpened;

  /** Each card shows the version that the work on it has come to. */
  async function withWork(origins) {
    const judged = await ask("judge", { keys: origins.map((origin) => latest(origin) ?? origin) }).catch((error) => {
      if (!error.gone) throw error;
      origins.forEach(forget);
      return ask("judge", { keys: origins });
    });
    return judged.map((level, place) => ({ ...level, origin: origins[place] }));
  }

  async function batch() {
    const made = await ask("generate", { ...settings, count: COUNT });
    const origins = made.map(({ key }) => key);
    return origins.some(latest) ? withWork(origins) : made.map((level) => ({ ...level, origin: level.key }));
  }

  // A refit keeps the batch while it stands: the designer may have an eye on another of its levels.
  async function keptBatch() {
    const kept = await withWork(levels.map(({ origin }) => origin)).catch(() => null);
    const hasFallen = ({ key, verdict }, place) =>
      key === levels[place].key && levels[place].verdict.accepted && !verdict.accepted;
    return !kept || kept.some(hasFallen) ? batch() : kept;
  }

  const load = coalesced(async () => {
    const fresh = outdated || !levels.length;
    outdated = false;
    list.ariaBusy = true;
    try {
      levels = await (fresh ? batch() : keptBatch());
      const few = `The approved levels allow only ${counted(levels.length, "different level")} with these controls.`;
      fill(message, levels.length < COUNT && notice(few));
    } catch (error) {
      levels = [];
      const reset = button("Reset the controls", () => change(usual()));
      fill(message, notice(error.message, reset));
    }
    const hasWork = ({ key, origin }) => key !== origin;
    await redraw(list, levels, { open: openOne, approve: approveOne, hasWork, pinned: studio.state.pins.map(placeOf) });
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
    lastOpened = level.origin;
    open(level);
  }

  const approveOne = (level) => level && !approvedAs(level) && approve(level, load);

  const nextSeed = (step) => () => {
    const field = controls.querySelector(".seed input");
    field.value = Math.max(settings.seed + step, 0);
    field.dispatchEvent(new Event("input"));
  };

  function pinRow(pin, place) {
    const move = (at) => ask("movepin", { place, at }).then(refresh);
    return html(
      ".pin",
      html(".piece", { title: pin.name, style: { "max-width": `${(56 * pin.width) / pin.height}px` } }, picture(pin)),
      html("span.faint", "at"),
      numberField("Column of the pin", { value: pin.at, min: 0, max: LONGEST, onchange: move }),
      button("Remove the pin", () => move(null).catch(complain), { symbol: "cross", kind: "quiet", compact: true }),
    );
  }

  function followPins() {
    const { pins } = studio.state;
    const hint = html("p.faint", "Select columns in any level and pin them to have them in every candidate.");
    if (hasOtherPins(pins.map(({ key }) => key))) fill(pinList, pins.length ? pins.map(pinRow) : hint);
    return hasNewPins(pins);
  }

  function drawControls() {
    const { length, seed, steering } = settings;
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
          max: LONGEST,
          step: 10,
          describe: String,
          onchange: (value) => generate((settings.length = value)),
        }),
      ),
      planControl(steering, generate, "Add sections in order, or leave it to the model."),
      amountControls(steering, generate),
      group("Pins", pinList),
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
      a: () => approveOne(levels.find(({ origin }) => origin === focusedKey())),
    },
    async pin({ key, length }, [first, stop]) {
      const at = await ask("pin", { key, columns: [first, stop] });
      if (at !== first) toast(`Another pin has those columns, so this one is at column ${at}`);
      const needed = at + stop - first + (at === first ? Math.min(length - stop, ROOM_TO_FINISH) : ROOM_TO_FINISH);
      settings.length = Math.max(settings.length, needed);
      hasNewControls();
      await refresh();
    },
    async enter() {
      if (levels.some(({ key, origin }) => (latest(origin) ?? key) !== key)) await load();
      focusOn(list, lastOpened);
    },
    update() {
      const { style, approved, saved } = studio.state;
      prune(settings.steering);
      if (hasNewControls(style.sections, style.tags)) drawControls();
      const isNewRequest = [followPins(), hasNewRules(style.rules)].includes(true);
      const isNewJudge = [isRefitted(style.fit), hasNewFiles(approved, saved)].includes(true);
      if (isNewRequest) generate();
      else if (isNewJudge) load();
    },
  };
}
