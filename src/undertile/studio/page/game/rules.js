// The controls for what must hold of a whole level: the rules in game.toml, and those that the levels suggest.

import { html } from "../dom.js";
import { checkbox, group, numberField } from "../widgets.js";

const KINDS = {
  count: { words: (tag) => `number of ${tag}`, usual: [1, 10] },
  every: { words: (tag) => `columns between each ${tag}`, usual: [20, 100] },
  before: { words: (tag, door) => `a ${tag} before each ${door}` },
  reachable: { words: (tag) => `every ${tag} can be reached`, usual: true },
};

const listed = ({ reachable, ...tables }) =>
  Object.entries({ ...tables, reachable: Object.fromEntries(reachable.map((tag) => [tag, true])) }).flatMap(
    ([kind, table]) => Object.entries(table).map(([tag, value]) => ({ kind, tag, value })),
  );

const nameOf = ({ kind, tag, value }) => KINDS[kind].words(tag, value);
const among = (rules) => (rule) => rules.some(({ kind, tag }) => kind === rule.kind && tag === rule.tag);

export function ruleControls({ rules, proposed, tags }, edit) {
  const kept = listed(rules);
  const shown = [...kept, ...listed(proposed).filter((rule) => !among(kept)(rule))];

  function row(rule) {
    const { kind, tag, value } = rule;
    const set = (value) => edit("rule", { kind, tag, value });
    const [isKept, range] = [among(kept)(rule), typeof value === "number" ? [value, value] : value];
    // An end that passes the other takes it along.
    const bound = (word, place, spanWith) =>
      numberField(`${word} ${nameOf(rule)}`, {
        value: range[place],
        min: 0,
        disabled: !isKept,
        onsettle: (number) => set(spanWith(number)),
      });
    return html(
      ".rule",
      checkbox(nameOf(rule), isKept, (on) => set(on ? value : null)),
      Array.isArray(range) &&
        html(
          ".setting",
          bound("Least", 0, (least) => [least, Math.max(least, range[1])]),
          "to",
          bound("Most", 1, (most) => [Math.min(most, range[0]), most]),
        ),
      !isKept && html("p.faint", "Proposed: nearly all your levels keep it."),
    );
  }

  const others = tags
    .flatMap((tag) => [
      ...["count", "every", "reachable"].map((kind) => ({ kind, tag, value: KINDS[kind].usual })),
      ...tags.filter((door) => door !== tag).map((door) => ({ kind: "before", tag, value: door })),
    ])
    .filter((rule) => !among(shown)(rule));
  const add = html(
    "select",
    { "aria-label": "Add a rule", onchange: () => add.selectedIndex && edit("rule", others[add.selectedIndex - 1]) },
    ["Add a rule…", ...others.map(nameOf)].map((text) => html("option", text)),
  );
  return group("Rules", shown.map(row), tags.length ? add : html("p.faint", "Rules go by tags. Give one first."));
}
