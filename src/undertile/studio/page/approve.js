// Asking for a name, and saving a level into the folder.

import { ask, refresh, studio } from "./api.js";
import { counted, fill, html } from "./dom.js";
import { button, dialog, notice, toast } from "./widgets.js";

/** The folder's level that has the same content as this one, if there is one. */
export function approvedAs({ content }) {
  const { approved, saved } = studio.state;
  return approved.find((other) => [content, saved[content]].includes(other.content));
}

export function approve(level, done) {
  const { accepted, reasons } = level.verdict;
  const stem = level.name.replace(/^.*#/, "").replace(/\.[a-z]+$/i, "");
  const name = html("input", { value: stem, required: true, spellcheck: "false", autocomplete: "off" });
  const submit = html("button.primary", accepted ? "Approve" : "Approve anyway");
  const refusal = html("");

  async function save(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      const { file, key, notes } = await ask("approve", { key: level.key, name: name.value });
      await refresh();
      box.close();
      toast(`Saved as ${file}`);
      notes.forEach((note) => toast(`${file}: ${note}`, "note"));
      done(key);
    } catch (error) {
      fill(refusal, notice(error.message));
      submit.disabled = false;
    }
  }

  const box = dialog(
    "Approve this level",
    html(
      "form",
      { onsubmit: save },
      html(
        "p.faint",
        `It is saved in “${studio.state.folder.name}” as a new file, and the model learns from it. A name that is taken gets a number.`,
      ),
      !accepted &&
        notice(
          `The model rejects it, for ${counted(reasons.length, "reason")}. If you approve it, new levels may do the same.`,
        ),
      html("label.field", "File name", name),
      refusal,
      html(
        ".actions",
        button("Cancel", () => box.close()),
        submit,
      ),
    ),
  );
  name.select();
}
