// One level: see why it is rejected, re-roll or lock its columns, and approve it.

import { ask, changeDetector, queue, remembered, studio } from "../api.js";
import { approve, approvedAs } from "../approve.js";
import { isBackward, isVertical } from "../axis.js";
import { clamp, counted, fill, html } from "../dom.js";
import { Draft, forget, latest } from "../draft.js";
import { Stage } from "../stage.js";
import { amountControls, noSteering, planControl, prune } from "../steering.js";
import { faultsOf, showRemedy, verdictPanel } from "../verdict.js";
import { button, complain, loaded, picture, placeholder, toast } from "../widgets.js";

const fileOf = (key) => studio.state.approved.find((other) => other.key === key)?.name;

export function levelView({ pin }) {
  const memory = remembered("level", { origin: null, rolls: 0, steering: noSteering() });
  const [isRefitted, hasNewControls, isNewSight] = Array.from({ length: 3 }, changeDetector);
  const inTurn = queue();
  let draft = latest(memory.origin) && new Draft(memory.origin);
  let level = null;
  let selection = null;
  let reasonPlace = -1;
  let mend = null;

  /** Actions wait for those before them. Each gets the selection as it was when it was asked for. */
  const act = (action) => () => {
    const asked = selection;
    return inTurn(async () => {
      element.ariaBusy = true;
      await (async () => level && action(asked))().catch(complain);
      element.ariaBusy = false;
    });
  };
  const step = (by) => act(() => edit(() => draft.move(by)));
  const lock = act((columns) => columns && edit(() => draft.toggleLock(columns, level.length)));
  const actions = {
    reroll: act(reroll),
    lock() {
      lock();
      select(null);
    },
    pin: act((columns) => columns && pin(level, columns)),
    undo: step(-1),
    redo: step(1),
    approve: act(() => approvedAs(level) || approve(level, (key) => inTurn(() => follow(key)))),
  };
  const compact = (label, action, symbol, key) => button(label, action, { symbol, key, kind: "quiet", compact: true });
  const buttons = {
    reroll: button("Re-roll", actions.reroll, { symbol: "roll", key: "R", kind: "primary" }),
    lock: button("Lock", actions.lock, { symbol: "lock", key: "L" }),
    pin: button("Pin", actions.pin, { symbol: "pin", key: "P" }),
    undo: compact("Undo", actions.undo, "undo", "Ctrl+Z"),
    redo: compact("Redo", actions.redo, "redo", "Ctrl+Shift+Z"),
    approve: button("Approve", actions.approve, { symbol: "check", key: "A", kind: "approve" }),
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
  const [verdict, controls, hint] = [html(""), html(""), html("span.faint.hint")];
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
  const workbench = [html("aside", verdict, controls), html(".bench", toolbar, stage.element)];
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
  async function load(fetched) {
    if (!draft) return;
    try {
      const next = fetched ?? (await ask("open", { key: draft.step.key }));
      const isSame = !isNewSight(next, studio.state.style?.fit, draft.step.locks);
      if (level && isSame) return select(selection);
      const frame = await loaded(picture(next));
      const isAnother = next.length !== level?.length || next.height !== level.height;
      [level, mend, reasonPlace] = [next, null, -1];
      if (nothing.isConnected) fill(element, workbench);
      stage.show(level, frame);
      if (isAnother) stage.reset();
      fill(verdict, verdictPanel(level, visit));
      select(isAnother ? null : selection);
    } catch (error) {
      complain(error);
      if (!error.gone) return;
      forget(draft.origin);
      draft = level = null;
      fill(element, nothing);
    }
  }

  function edit(change, fetched) {
    change();
    return load(fetched);
  }

  async function reroll(asked) {
    const columns = draft.free(asked, level.length);
    if (!columns.length) return;
    const isMend = mend && String(asked) === String(mend.columns);
    const next = await (isMend
      ? ask("open", { key: mend.key })
      : ask("reroll", { key: level.key, columns, seed: ++memory.rolls, steering: memory.steering }));
    await edit(() => draft.push({ key: next.key, file: null }), next);
  }

  /** Go on with one of the folder's levels, and keep up with its file. */
  function follow(key, changes) {
    if (fileOf(key) && key !== draft.step.key) return edit(() => draft.push({ key, file: fileOf(key), ...changes }));
  }

  function select(columns) {
    selection = columns;
    const { locks } = draft.step;
    const [free, saved] = [draft.free(selection, level.length).length, approvedAs(level)];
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

  /** Select a reason's place, and then the columns whose re-roll mends it. */
  function visit(place) {
    const [faults, shown] = [faultsOf(level), level];
    if (!faults.length) return;
    const reason = faults[(reasonPlace = place % faults.length)];
    const box = html(".remedy");
    verdict.querySelector(".remedy")?.remove();
    verdict.querySelectorAll(".reason")[reasonPlace].after(box);
    // A re-roll that is asked for meanwhile holds this same span, and so is widened with it.
    const span = [...reason.columns];
    const accept = () => {
      select(span);
      actions.reroll();
    };
    select(span);
    stage.reveal(span);
    act(async () => {
      if (level !== shown || !box.isConnected) return;
      mend = await showRemedy(box, level, reason, draft.step.locks, accept);
      Object.assign(span, mend?.columns);
      select(selection);
      box.scrollIntoView({ block: "nearest" });
    })();
  }

  /** Move the selection's ends. Without a selection, start one in view. */
  const nudge = (byFirst, byStop) => () => {
    const start = Math.floor(stage.visible().reduce((from, to) => from + to) / 2);
    const [first, stop] = selection ?? [start, start + 1];
    const from = clamp(first + byFirst, 0, level.length - 1);
    select([from, clamp(stop + byStop, from + 1, level.length)]);
    stage.reveal(selection);
  };

  function arrowKeys() {
    const arrows = isVertical() ? ["ArrowUp", "ArrowDown"] : ["ArrowLeft", "ArrowRight"];
    const [back, on] = isBackward() ? arrows.reverse() : arrows;
    return { [back]: nudge(-1, -1), [on]: nudge(1, 1), [`Shift+${back}`]: nudge(0, -1), [`Shift+${on}`]: nudge(0, 1) };
  }

  const keys = {
    r: actions.reroll,
    l: actions.lock,
    p: actions.pin,
    a: actions.approve,
    "Ctrl+z": actions.undo,
    "Ctrl+Shift+z": actions.redo,
    "Ctrl+y": actions.redo,
    "+": () => stage.zoom(1),
    "=": () => stage.zoom(1),
    "-": () => stage.zoom(-1),
    0: () => stage.fit(),
    t: toggleRoute,
    f: () => visit(reasonPlace + 1),
    Escape: () => select(null),
  };

  /** The file has been saved from an editor. A draft that has moved on from it is left alone. */
  function followFile() {
    const onDisk = studio.state.approved.find(({ name }) => name === draft?.step.file);
    if (!onDisk || onDisk.key === draft.step.key || draft.canMove(1)) return;
    draft.push({ key: onDisk.key, locks: [] });
    toast(`Picked up the changes to ${onDisk.name}`);
  }

  return {
    element,
    get keys() {
      return level && !nothing.isConnected ? { ...keys, ...arrowKeys() } : {};
    },
    open({ origin, key }) {
      fill(element, nothing);
      nothing.hidden = true;
      inTurn(async () => {
        if (latest(origin)) await ask("open", { key: latest(origin) }).catch((error) => error.gone && forget(origin));
        [draft, memory.origin, level] = [new Draft(origin, { key, file: fileOf(key) }), origin, null];
        followFile();
        await load();
        nothing.hidden = false;
      });
    },
    update() {
      const { approved, style, progress } = studio.state;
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
      if (!isRefitted(style.fit, approved, !progress)) return;
      inTurn(() => {
        followFile();
        return load();
      });
    },
  };
}

function relabel(button, label) {
  button.ariaLabel = button.querySelector("span").textContent = label;
}
