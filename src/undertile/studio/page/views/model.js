// What the model has learned, and how well.

import { ask, changeDetector, coalesced, refresh, studio } from "../api.js";
import { choiceChart, measureChart, stateGraph } from "../charts.js";
import { bits, counted, fill, html } from "../dom.js";
import { button, complain, notice, picture, toast } from "../widgets.js";

const FITS_SHOWN = 5;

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
      // A refit must not cost a name that is being typed.
      const typing = sections.contains(document.activeElement) && document.activeElement;
      fill(sections, model.sections.map(sectionRow));
      const successor = [...sections.querySelectorAll("input")].find(
        (input) => input.defaultValue === typing.defaultValue,
      );
      if (successor) Object.assign(successor, { value: typing.value }).focus();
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
  const save = html("button.plain", { hidden: named }, "Save name");
  input.oninput = () => (save.hidden = named && input.value === name);

  async function submit(event) {
    event.preventDefault();
    if (save.hidden) return;
    try {
      await ask("name", { section: name, name: input.value });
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

function sidePanels({ sections, transition, history, choices, unfound }) {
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
    unfound.length > 0 && notice(`game.toml marks sections in levels that are not here: ${unfound.join(", ")}`),
    panel(
      "What follows what",
      "A number is how many columns a section lasts, on average.",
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
      button("Choose afresh", () => refit(null)),
    ),
  ];
}
