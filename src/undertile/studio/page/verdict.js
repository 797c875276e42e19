// A level's verdict, its reasons, and what mends each.

import { ask, editGame, studio } from "./api.js";
import { bits, counted, fill, html, sentence } from "./dom.js";
import { button, complain, group, icon } from "./widgets.js";

/** The line of game.toml that a kind of reason comes from. */
const CAUSES = {
  stuck: "If the player can pass here, game.toml lacks a move or a role.",
  trap: "If the player can get out, game.toml lacks a move or a role.",
  forbidden: "This comes from [forbid] in game.toml.",
  rule: "This comes from [rules] in game.toml.",
};

/** All that is marked on a level. */
export const faultsOf = ({ pending, verdict, oddities }) => (pending ? [] : [...verdict.reasons, ...oddities]);

export function badges({ pending, verdict, oddities }) {
  if (pending) return html("span.badge.faint", "Waiting for the refit");
  return [
    verdict.accepted
      ? html("span.badge.good", icon("check"), "Accepted")
      : html("span.badge.bad", icon("cross"), `Rejected · ${counted(verdict.reasons.length, "reason")}`),
    oddities.length > 0 && html("span.badge.odd", icon("warning"), counted(oddities.length, "oddity", "oddities")),
  ];
}

export function verdictPanel(level, visit) {
  const { name, length, verdict, pending, oddities } = level;
  const finish = { true: "yes", false: "no", null: "not checked" }[verdict.completable];
  const facts = { Columns: length, Completable: finish, Surprise: `${bits(verdict.per_column)} bits a column` };
  const reasons = faultsOf(level).map(({ columns, message }, place) =>
    html(
      "button.reason",
      { onclick: () => visit(place) },
      html("b", place + 1),
      html("span", sentence(message), html("small", `Columns ${columns.join(":")}`)),
    ),
  );
  const rejections = reasons.splice(0, verdict.reasons.length);
  return [
    html(
      "section.group.verdict",
      html("h2", name),
      html(".choices", badges(level)),
      html(
        "dl",
        Object.entries(facts)
          .slice(0, pending ? 1 : undefined)
          .map(([term, value]) => [html("dt", term), html("dd", value)]),
      ),
    ),
    rejections.length > 0 && group("Why it is rejected", html(".reasons", rejections)),
    oddities.length > 0 &&
      group(
        "Oddities",
        html("p.faint", "By the other levels alone, these would be faults. New levels may copy them."),
        html(".reasons", reasons),
      ),
  ];
}

/** Fill a box with what mends a reason. Gives the re-roll that does, as `{ columns, key }`, if there is one. */
export async function showRemedy(box, level, reason, locks, reroll) {
  fill(box, html("p.faint", "Looking for a re-roll that mends it…"));
  const { reroll: mend, passages } = await ask("remedy", { key: level.key, reason, locks });
  const isFile = studio.state.approved.some(({ key }) => key === level.key);
  const edit = (action, request) => () => editGame(action, { key: level.key, ...request }).catch(complain);
  const spans = passages.map((span) => span.join(":")).join(", ");
  fill(
    box,
    mend
      ? [html("p", `A re-roll of columns ${mend.columns.join(":")} mends it.`), button("Mend it", reroll, { key: "R" })]
      : html("p", `No re-roll ${locks.length ? "of the unlocked columns " : ""}was found that mends it.`),
    reason.kind in CAUSES && html("p.faint", CAUSES[reason.kind], " ", html("a", { href: "#game" }, "Set up the game")),
    spans && [
      html("p.faint", `If it needs what no physics know, such as a key, vouch for columns ${spans}.`),
      button("Mark as a passage", edit("passage", { columns: passages })),
    ],
    !mend &&
      (isFile
        ? [html("p.faint", "Or edit it, or learn without it."), button("Exclude this level", edit("exclude"))]
        : html("p.faint", "Try unlocking columns, or re-rolling all of it.")),
  );
  return mend;
}
