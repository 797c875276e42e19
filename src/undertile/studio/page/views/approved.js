// The folder: its levels as the model judges them, and the files that cannot be used.

import { ask, changeDetector, coalesced, studio } from "../api.js";
import { counted, fill, html, sentence } from "../dom.js";
import { latest } from "../draft.js";
import { focusKeys, redraw } from "../gallery.js";
import { complain, icon } from "../widgets.js";

export function approvedView({ open }) {
  const [summary, errors, list] = [html(".summary"), html(".cards"), html(".cards")];
  const hasChanged = changeDetector();

  let levels = [];

  const draw = () => redraw(list, levels, { open, hasWork: ({ name, key }) => (latest(name) ?? key) !== key });

  /** Oddities take longer to find than verdicts, so they are added as they come. */
  async function examine(shown) {
    for (const [place, { key, pending, oddities }] of shown.entries()) {
      if (levels !== shown || pending) return;
      const found = !oddities.length && (await ask("examine", { key }));
      if (!found) continue;
      Object.assign(shown[place], found);
      await draw();
    }
  }

  const judge = coalesced(async () => {
    list.ariaBusy = true;
    try {
      const judged = await ask("judge", { keys: studio.state.approved.map(({ key }) => key) });
      levels = judged.map((level) => ({ ...level, origin: level.name }));
      levels.sort((a, b) => a.verdict.accepted - b.verdict.accepted);
      await draw();
      examine(levels).catch(() => {}); // Whatever stopped it brings another pass.
    } catch (error) {
      if (!studio.state.progress) complain(error);
    }
    list.ariaBusy = false;
  });

  return {
    element: html(".scroller", summary, errors, list),
    keys: focusKeys(list),
    enter: draw,
    update() {
      const { approved, folder, style, progress } = studio.state;
      fill(errors, studio.state.errors.map(errorCard));
      fill(
        summary,
        html("h2", counted(approved.length, "approved level")),
        html(
          "p.faint",
          `The model learns from the levels in ${folder.path}. Add, edit or remove one there, and it is picked up at once.`,
        ),
      );
      if (hasChanged(approved, style.fit, !progress)) judge();
    },
  };
}

export const errorCard = ({ name, message }) =>
  html(
    "article.broken",
    html(".heading", html("h3", name), html("span.badge.bad", icon("warning"), "Not used")),
    html("p", sentence(message.replaceAll(studio.state.folder.path, "\0").replace(/\0[/\\]?/g, ""))),
  );
