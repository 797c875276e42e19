// The folder: its levels as the model judges them, and the files that cannot be used.

import { ask, changeDetector, coalesced, studio } from "../api.js";
import { counted, fill, html, sentence } from "../dom.js";
import { focusKeys, redraw } from "../gallery.js";
import { complain, icon } from "../widgets.js";

export function approvedView({ open }) {
  const [summary, errors, list] = [html(".summary"), html(".cards"), html(".cards")];
  const hasChanged = changeDetector();

  const judge = coalesced(async () => {
    list.ariaBusy = true;
    try {
      const levels = await ask("judge", { keys: studio.state.approved.map(({ key }) => key) });
      levels.sort((a, b) => b.edited - a.edited || a.verdict.accepted - b.verdict.accepted);
      await redraw(list, levels, { open });
    } catch (error) {
      complain(error);
    }
    list.ariaBusy = false;
  });

  return {
    element: html(".scroller", summary, errors, list),
    keys: focusKeys(list),
    update() {
      const { approved, folder, style } = studio.state;
      fill(errors, studio.state.errors.map(errorCard));
      fill(
        summary,
        html("h2", counted(approved.length, "approved level")),
        html(
          "p.faint",
          `The model learns from the levels in ${folder.path}. Add, edit or remove one there, and it is picked up at once.`,
        ),
      );
      if (hasChanged(approved, style.fit)) judge();
    },
  };
}

export const errorCard = ({ name, message }) =>
  html(
    "article.broken",
    html(".heading", html("h3", name), html("span.badge.bad", icon("warning"), "Not used")),
    html("p", sentence(message.replaceAll(studio.state.folder.path, "\0").replace(/\0[/\\]?/g, ""))),
  );
