// One level: see why it is rejected, re-roll or lock its columns, and approve it.

import { ask, changeDetector, coalesced, remembered, studio } from "../api.js";
import { approve, approvedAs } from "../approve.js";
import { bits, clamp, counted, fill, html, sentence } from "../dom.js";
import { Draft } from "../draft.js";
import { Stage } from "../stage.js";
import { amountControls, noSteering, planControl, prune } from "../steering.js";
import { badge, button, complain, group, loaded, picture, placeholder, toast } from "../widgets.js";

/** A fault is often the fruit of the columns beside it, so these are selected with it. */
const AROUND_A_FAULT = 3;

export function levelView({ pin }) {
  const memory = remembered("level", { steps: [], place: -1, rolls: 0, steering: noSteering() });
  const draft = new Draft(memory);
  const [isRefitted, hasNewControls] = [changeDetector(), changeDetector()];
  let level = null;
  let fetched = null;
  let reasonPlace = -1;

  const compact = (label, action, symbol, key) => button(label, action, { symbol, key, kind: "quiet", compact: true });
  const buttons = {
    reroll: button("Re-roll", () => reroll(), { symbol: "roll", key: "R", kind: "primary" }),
    lock: button("Lock", () => edit(() => draft.toggleLock(level.width)), { symbol: "lock", key: "L" }),
    pin: button("Pin", () => pin(level, draft.selection), { symbol: "pin", key: "P" }),
    undo: compact("Undo", () => edit(() => draft.move(-1)), "undo", "Ctrl+Z"),
    redo: compact("Redo", () => edit(() => draft.move(1)), "redo", "Ctrl+Shift+Z"),
    approve: button("Approve", () => approve(level, follow), { symbol: "check", key: "A", kind: "approve" }),
  };
  const toggleRoute = () => stage.element.classList.toggle("no-route");
  const stage = new Stage({
    onselect: select,
    tools: (zoom) => [
      compact("Show or hide the route", toggleRoute, "route", "T"),
      compact("Zoom out", () => stage.zoom(-1), "minus", "−"),
      zoom,
      compact("Zoom in", () => stage.zoom(1), "plus", "+"),
      compact("Fit the whole level", () => stage.fit(), "fit", "0"),
    ],
  });
  const [verdictPanel, controls, hint] = [html(""), html(""), html("span.faint.hint")];
  const toolbar = html(
    ".toolbar",
    buttons.reroll,
    buttons.lock,
    buttons.pin,
    buttons.undo,
    buttons.redo,
    hint,
    buttons.approve,
  );
  const workbench = [html("aside", verdictPanel, controls), html(".bench", toolbar, stage.element)];
  const nothing = placeholder(
    "No level is open",
    html(
      "p",
      "Choose one of the ",
      html("a", { href: "#candidates" }, "candidates"),
      " or an ",
      html("a", { href: "#approved" }, "approved level"),
      " to see it closely and re-roll parts of it.",
    ),
  );
  const element = html(".split", nothing);

  /** Bring the page to the draft's present step. */
  const load = coalesced(async () => {
    const { step } = draft;
    if (!step) return;
    try {
      const next = fetched?.key === step.key ? fetched : await ask("open", { key: step.key });
      const frame = await loaded(picture(next));
      const isAnother = next.width !== level?.width || next.height !== level.height;
      [level, fetched, reasonPlace] = [next, null, -1];
      if (isAnother) draft.selection = null;
      if (nothing.isConnected) fill(element, workbench);
      stage.show(level, frame);
      if (isAnother) stage.reset();
      fill(verdictPanel, describe(level, visit));
      select(draft.selection);
    } catch (error) {
      complain(error);
      if (!error.gone) return;
      Object.assign(memory, { steps: [], place: -1 });
      level = null;
      fill(element, nothing);
    }
  });

  function edit(change) {
    change();
    return load();
  }

  const reroll = coalesced(async () => {
    const { step } = draft;
    element.ariaBusy = true;
    try {
      const seed = ++memory.rolls;
      fetched = await ask("reroll", {
        key: step.key,
        columns: draft.free(level.width),
        seed,
        steering: memory.steering,
      });
      if (draft.step === step) await edit(() => draft.push({ key: fetched.key, file: null }));
    } catch (error) {
      complain(error);
    }
    element.ariaBusy = false;
  });

  /** Go on with one of the folder's levels, and keep up with its file. */
  function follow(key, changes) {
    const file = studio.state.approved.find((other) => other.key === key)?.name;
    if (file) edit(() => draft.push({ key, file, ...changes }));
  }

  function select(selection) {
    draft.selection = selection;
    const { locks } = draft.step;
    const free = draft.free(level.width).reduce((sum, [first, stop]) => sum + stop - first, 0);
    const saved = approvedAs(level);
    const enabled = {
      reroll: free,
      lock: selection,
      pin: selection,
      undo: draft.canMove(-1),
      redo: draft.canMove(1),
      approve: !saved,
    };
    for (const name in buttons) buttons[name].disabled = !enabled[name];
    relabel(buttons.reroll, selection ? "Re-roll selection" : locks.length ? "Re-roll the rest" : "Re-roll all");
    relabel(buttons.lock, selection && !free ? "Unlock" : "Lock");
    relabel(buttons.approve, saved ? "Approved" : "Approve");
    hint.textContent = selection
      ? `${counted(selection[1] - selection[0], "column")} selected`
      : "Drag over columns to select them";
    stage.mark(selection, locks);
  }

  function visit(place) {
    const { reasons } = level.verdict;
    if (!reasons.length) return;
    const [first, stop] = reasons[(reasonPlace = place % reasons.length)].columns;
    select([Math.max(first - AROUND_A_FAULT, 0), Math.min(stop + AROUND_A_FAULT, level.width)]);
    stage.reveal(draft.selection);
  }

  /** Move the selection's ends. Without a selection, start one in view. */
  function nudge(byFirst, byStop) {
    const start = Math.floor(stage.visible().reduce((from, to) => from + to) / 2);
    const [first, stop] = draft.selection ?? [start, start + 1];
    const from = clamp(first + byFirst, 0, level.width - 1);
    select([from, clamp(stop + byStop, from + 1, level.width)]);
    stage.reveal(draft.selection);
  }

  const press = (name) => () => buttons[name].click();
  const keys = {
    r: press("reroll"),
    l: press("lock"),
    p: press("pin"),
    a: press("approve"),
    "Ctrl+z": press("undo"),
    "Ctrl+Shift+z": press("redo"),
    "Ctrl+y": press("redo"),
    "+": () => stage.zoom(1),
    "=": () => stage.zoom(1),
    "-": () => stage.zoom(-1),
    0: () => stage.fit(),
    t: toggleRoute,
    f: () => visit(reasonPlace + 1),
    Escape: () => select(null),
    ArrowLeft: () => nudge(-1, -1),
    ArrowRight: () => nudge(1, 1),
    "Shift+ArrowLeft": () => nudge(0, -1),
    "Shift+ArrowRight": () => nudge(0, 1),
  };

  return {
    element,
    get keys() {
      return level ? keys : {};
    },
    open(opened) {
      const file = studio.state.approved.find(({ key }) => key === opened.key)?.name;
      if (opened.key !== draft.step?.key) draft.push({ key: opened.key, locks: [], file });
      level = null;
      fill(element, nothing);
      nothing.hidden = true;
      load().then(() => (nothing.hidden = false));
    },
    update() {
      const { approved, style } = studio.state;
      prune(memory.steering);
      if (hasNewControls(style.sections, style.tags)) {
        const plan = planControl(memory.steering, () => {}, "Without a plan, columns keep their sections.");
        fill(
          controls,
          html("h2.divider", "Steer the re-roll"),
          plan,
          amountControls(memory.steering, () => {}),
        );
      }
      const onDisk = approved.find(({ name }) => name === draft.step?.file);
      if (onDisk && onDisk.key !== draft.step.key && !draft.canMove(1)) {
        follow(onDisk.key, { locks: [] });
        toast(`Picked up the changes to ${onDisk.name}`);
      }
      if (isRefitted(style.fit)) load();
    },
  };
}

function relabel(button, label) {
  button.ariaLabel = button.querySelector("span").textContent = label;
}

function describe({ name, width, verdict, edited }, visit) {
  const finish = { true: "yes", false: "no", null: "not checked" }[verdict.completable];
  const facts = { Columns: width, Completable: finish, Surprise: `${bits(verdict.per_column)} bits a column` };
  const reason = ({ columns, message }, place) =>
    html(
      "button.reason",
      { onclick: () => visit(place) },
      html("b", place + 1),
      html("span", sentence(message), html("small", `Columns ${columns.join(":")}`)),
    );
  return [
    html(
      "section.group.verdict",
      html("h2", name),
      badge(verdict),
      html(
        "dl",
        Object.entries(facts).map(([term, value]) => [html("dt", term), html("dd", value)]),
      ),
      edited && html("p.faint", "Its file was edited, so it is judged by the model from before the edit."),
    ),
    !verdict.accepted && group("Why it is rejected", html(".reasons", verdict.reasons.map(reason))),
  ];
}
