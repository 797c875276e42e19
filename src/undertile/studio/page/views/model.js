// What the model has learned, and how well.

import { ask, changeDetector, coalesced, refresh, studio } from "../api.js";
import { choiceChart, measureChart, stateGraph } from "../charts.js";
import { bits, counted, fill, html } from "../dom.js";
import { renamed } from "../steering.js";
import { button, complain, notice, picture, toast } from "../widgets.js";

const FITS_SHOWN = 5;

/** Names that are not saved yet, by section. They outlast a refit. */
const typed = new Map();

export function modelView() {
  const [sections, side, measures] = [html(".sections"), html(".side"), html(".measures")];
  const tagHint = html("p.faint.footnote", "To compare enemies or coins too, list them under [tags] in game.toml.");
  const isRefitted = changeDetector();
  const element = html(
    ".scroller",
    html(
      ".model",
      html(
        ".side",
        panel("Sections", "The kinds of stretch in your levels. Name one, and it is saved to game.toml.", sections),
        panel(
          "Generated beside approved",
          "A dot is a level, and the line and the number are the mean.",
          measures,
          tagHint,
        ),
      ),
      side,
    ),
  );

  const load = coalesced(async () => {
    element.ariaBusy = true;
    try {
      const model = await ask("model");
      const focused = sections.contains(document.activeElement) && document.activeElement.defaultValue;
      for (const [name, text] of typed) {
        if (model.sections.some((section) => section.name === name)) continue;
        toast(`The section “${name}” has gone, so “${text}” was not saved`, "note");
        typed.delete(name);
      }
      fill(sections, model.sections.map(sectionRow));
      [...sections.querySelectorAll("input")].find((input) => input.defaultValue === focused)?.focus();
      tagHint.hidden = studio.state.style.tags.length > 1;
      fill(side, sidePanels(model));
      fill(
        measures,
        await ask("measures").then(
          (all) => all.map(measureChart),
          (error) => notice(error.message),
        ),
      );
    } catch (error) {
      complain(error);
    }
    element.ariaBusy = false;
  });

  return { element, keys: {}, update: () => isRefitted(studio.state.style.fit) && load() };
}

const panel = (title, lead, ...content) => html("section.panel", html("h2", title), html("p.faint", lead), content);

function sectionRow({ name, colour, share, named, examples }) {
  const input = html("input", {
    value: name,
    required: true,
    maxlength: 40,
    spellcheck: "false",
    "aria-label": `Name of ${name}`,
  });
  input.value = typed.get(name) ?? name;
  const save = html("button.plain", { hidden: named && !typed.has(name) }, "Save name");
  input.oninput = () => {
    save.hidden = named && input.value === name;
    if (input.value === name) typed.delete(name);
    else typed.set(name, input.value);
  };

  async function submit(event) {
    event.preventDefault();
    if (save.hidden) return;
    try {
      await ask("name", { section: name, name: input.value });
      typed.delete(name);
      renamed.set(name, input.value.trim().normalize());
      input.disabled = save.hidden = true;
      toast(`Saved “${input.value.trim()}” to game.toml`);
      refresh();
    } catch (error) {
      complain(error);
    }
  }

  return html(
    ".section",
    html(
      "form",
      { onsubmit: submit },
      html("i.swatch", { style: { background: colour } }),
      input,
      save,
      html("span.faint", `${Math.round(100 * share)}% of columns`),
    ),
    html(
      ".examples",
      examples.map((example) => html("figure", picture(example), html("figcaption", example.name))),
    ),
  );
}

function sidePanels({ sections, transition, history, choices }) {
  const refit = (states) => ask("refit", { states }).then(refresh, complain);
  const last = history.at(-1);
  const score = (value) => (value === null ? "–" : bits(value));
  const figure = (label, value) => html(".figure", html("b", score(value)), html("span.faint", label));
  const row = (tag, cells) =>
    html(
      "tr",
      cells.map((cell) => html(tag, cell)),
    );
  const fits = history.map((fit, place) => row("td", [place + 1, fit.levels, score(fit.training), score(fit.heldOut)]));
  return [
    panel(
      "What follows what",
      "A number is how many columns a section lasts in the approved levels, on average.",
      stateGraph(sections, transition),
    ),
    panel(
      "Score",
      "Bits of surprise a column: lower is better. Held-out levels were not learned from, so watch that one.",
      html(".figures", figure("training", last.training), figure("held out", last.heldOut)),
      fits.length > 1 &&
        html("table", row("th", ["fit", "levels", "training", "held out"]), fits.slice(-FITS_SHOWN).reverse()),
    ),
    panel(
      counted(sections.length, "section"),
      "Bits gained a column on held-out levels, by number of sections. The fewest that come near the best are chosen. Click a bar to overrule that.",
      choiceChart(choices, sections.length, refit),
      button("Let the model choose", () => refit(null)),
    ),
  ];
}
