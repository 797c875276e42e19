// How far the player gets in each approved level.

import { ask } from "../api.js";
import { across, along, breadthOf, isVertical, onScreen } from "../axis.js";
import { counted, fill, html, sentence } from "../dom.js";
import { routeOver } from "../route.js";
import { button, icon, notice, picture, pictureSource } from "../widgets.js";

const BREADTH = 128;

export function routeList(edit) {
  const [summary, list] = [html("h2", { role: "status" }), html(".courses")];
  let pictures = new Map();

  function card(level) {
    const { key, name, length, obstacle, missing, passages, route, broken } = level;
    const faults = obstacle ? [obstacle, ...broken] : broken;
    const mark = (columns, on) => () => edit("passage", { key, columns: [columns], on });
    const cell = Math.min(Math.max(BREADTH / breadthOf(level), 4), 16);
    const over = (kind) => (columns) => html(kind, { style: across(columns, length) });
    const window = html(
      ".reach",
      html(
        ".strip.along",
        { style: { "inline-size": `${cell * length}px` } },
        html(".scene", pictures.get(key), routeOver(level)),
        passages.map(over(".passage")),
        faults.map(({ columns }) => over(".fault")(columns)),
      ),
    );
    const element = html(
      "article.course",
      html(
        ".heading",
        html("h3", name),
        route && !obstacle && html("span.badge.good", icon("check"), "Can be finished"),
        obstacle && html("span.badge.bad", icon("cross"), `Stuck at ${obstacle.columns[0]}`),
        broken.length > 0 && html("span.badge.bad", icon("cross"), "Breaks a rule"),
        html("span.remark"),
        missing.slice(0, 1).map((span) => button(`Mark ${span.join(":")} as a passage`, mark(span, true))),
        passages.map((span) => button(`Unmark ${span.join(":")}`, mark(span, false))),
      ),
      faults.length > 0 && html("p.faint", sentence(faults[0].message)),
      window,
    );
    const { scroll, room } = along();
    const reveal = () => (window[scroll] = cell * onScreen(faults[0]?.columns[0] ?? 0, length) - window[room] / 2);
    return { element, reveal };
  }

  async function load(hasNewArt) {
    try {
      const { levels, unchecked } = await ask("routes");
      const finished = levels.filter(({ obstacle }) => !obstacle).length;
      summary.textContent = unchecked
        ? `No level is checked: ${unchecked}`
        : `The player can finish ${finished} of ${counted(levels.length, "level")}`;
      // Pictures are slow to draw, and only those of text levels show the roles.
      pictures = new Map(levels.map((level) => [level.key, pictures.get(level.key) ?? picture(level)]));
      for (const level of levels.filter(({ name }) => hasNewArt || /\.txt$/i.test(name)))
        pictures.get(level.key).querySelector("img")?.setAttribute("src", pictureSource(level));
      const cards = levels
        .toSorted((a, b) => !a.obstacle - !b.obstacle || !a.broken.length - !b.broken.length)
        .map(card);
      list.classList.toggle("upright", isVertical());
      fill(
        list,
        cards.map(({ element }) => element),
      );
      cards.forEach(({ reveal }) => reveal());
    } catch (error) {
      summary.textContent = "No level is checked";
      fill(list, notice(error.message));
    }
  }

  return { element: html(".routes", summary, list), load };
}
