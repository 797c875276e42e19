// A list of levels, each with its picture, sections and verdict.

import { approvedAs } from "./approve.js";
import { bits, clamp, html, sentence } from "./dom.js";
import { across, badge, band, button, icon, loaded, picture } from "./widgets.js";

const LARGEST_CELL = 16;
const TALLEST = 260;
const FIRST_SCREEN = 5;

const fullWidth = ({ width, height }) => width * Math.min(LARGEST_CELL, TALLEST / height);

/** With `approve`, the card is a candidate's. */
function card(level, widest, { open, approve, pinned = [] }) {
  const { verdict } = level;
  const saved = approve && approvedAs(level);
  const faults = verdict.reasons.map(({ columns }) => html(".fault", { style: across(columns, level.width) }));
  const onclick = (event) => (event.target.closest("button") ? approve(level) : open(level));
  const onkeydown = (event) => event.key === "Enter" && event.target === event.currentTarget && open(level);
  return html(
    "article.card",
    { tabindex: 0, "data-key": level.key, onclick, onkeydown },
    html(
      ".heading",
      html("h3", level.name),
      badge(verdict),
      level.edited && html("span.badge.faint", "Edited"),
      html(
        "span.faint.remark",
        verdict.accepted
          ? `${level.width} columns · ${bits(verdict.per_column)} bits of surprise a column`
          : sentence(verdict.reasons[0].message),
      ),
      saved ? html("span.saved", icon("check"), `Saved as ${saved.name}`) : approve && button("Approve", null),
    ),
    html(
      ".strip",
      { style: { width: `min(${Math.min(100, (100 * level.width) / widest)}%, ${fullWidth(level)}px)` } },
      picture(level),
      faults,
      pinned.map((columns) => html(".pinned", { style: across(columns, level.width) }, icon("pin"))),
      band(level),
    ),
  );
}

export const focusedKey = () => document.activeElement.closest(".card")?.dataset.key;

export function focusKeys(list) {
  const move = (step) => () => {
    const cards = [...list.querySelectorAll(".card")];
    const place = cards.indexOf(document.activeElement.closest(".card"));
    cards[clamp(place + step, 0, cards.length - 1)]?.focus();
  };
  return { ArrowDown: move(1), ArrowUp: move(-1) };
}

export function focusOn(list, key) {
  [...list.children].find((card) => card.dataset.key === key)?.focus({ preventScroll: true });
}

/** Change a list's cards once the first are ready to be seen, and keep the focus on the same level. */
export async function redraw(list, levels, actions) {
  // Levels share one scale, except the longest few, which would make all the others tiny.
  const long = levels.toSorted((a, b) => a.width - b.width)[Math.floor(0.8 * levels.length)];
  const cards = levels.map((level) => card(level, long.width, actions));
  await Promise.all(cards.slice(0, FIRST_SCREEN).map(loaded));
  const key = focusedKey();
  list.style.setProperty("--card", long ? `${Math.max(0.8 * fullWidth(long), 420)}px` : "100%");
  list.replaceChildren(...cards);
  focusOn(list, key);
}
