// The keyboard.

import { html } from "./dom.js";
import { button, dialog } from "./widgets.js";

const SHEET = {
  Anywhere: [
    ["1 2 3 4 5", "Change the view"],
    ["?", "Show these shortcuts"],
  ],
  Candidates: [
    ["N B", "Next seed, or back"],
    ["↑ ↓", "Choose a level"],
    ["Enter", "Open it"],
    ["A", "Approve it"],
  ],
  "Edit a level": [
    ["R", "Re-roll the selection, or all"],
    ["L", "Lock or unlock the selection"],
    ["P", "Pin it in the candidates"],
    ["Ctrl+Z", "Undo"],
    ["Ctrl+Shift+Z", "Redo"],
    ["A", "Approve"],
  ],
  "Look at a level": [
    ["← →", "Move the selection"],
    ["Shift+← Shift+→", "Resize it"],
    ["Esc", "Select nothing"],
    ["F", "Go to the next fault"],
    ["+ − 0", "Zoom, or fit"],
    ["T", "Show or hide the route"],
  ],
};

export function showShortcuts() {
  const row = ([keys, meaning]) => [
    html("dt", meaning),
    html(
      "dd",
      keys.split(" ").map((key) => html("kbd", key)),
    ),
  ];
  const groups = Object.entries(SHEET).map(([title, rows]) =>
    html("section", html("h3", title), html("dl", rows.map(row))),
  );
  const box = dialog(
    "Keyboard shortcuts",
    html(".shortcuts", groups),
    html(
      ".actions",
      button("Close", () => box.close()),
    ),
  );
}

/** Whether a key is the focused control's own. Letters mean nothing to a slider or a number. */
function takes(target, { key, ctrlKey, metaKey }) {
  if (target.matches("select")) return true;
  if (!target.matches("input:not([type=checkbox])")) return false;
  if (target.type === "range") return key.startsWith("Arrow");
  return target.type !== "number" || ctrlKey || metaKey || !/^[a-z]$/i.test(key);
}

/** `bindings()` gives the actions by names such as "r", "Shift+ArrowLeft" and "Ctrl+z". Cmd counts as Ctrl. */
export function listen(bindings) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const typing = takes(target, event);
    if (typing && key === "Escape") target.blur();
    if (typing || event.altKey || document.querySelector("dialog")) return;
    const control = event.ctrlKey || event.metaKey;
    const shift = event.shiftKey && (control || key.length > 1);
    const action =
      bindings()[`${control ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${key.length > 1 ? key : key.toLowerCase()}`];
    if (!action) return;
    event.preventDefault();
    if (!(event.repeat && /^[a-z]$/i.test(key) && !control)) action(); // A held letter would queue up work.
  });
}
