// A list of levels, each with its picture, sections and verdict.

import { approvedAs } from "./approve.js";
import { across, breadthOf, isVertical } from "./axis.js";
import { bits, clamp, html, sentence } from "./dom.js";
import { badges, faultsOf } from "./verdict.js";
import { band, button, icon, loaded, picture } from "./widgets.js";

const LARGEST_CELL = 16;
const BROADEST = 260;
const UPRIGHT = { card: 170, breadth: 128, length: 900 };
const FIRST_SCREEN = 5;

const fullLength = (level) => level.length * Math.min(LARGEST_CELL, BROADEST / breadthOf(level));

function stripLength(level, longest) {
  if (!isVertical()) return `min(${Math.min(100, (100 * level.length) / longest)}%, ${fullLength(level)}px)`;
  return `${level.length * Math.min(UPRIGHT.breadth / level.width, UPRIGHT.length / longest)}px`;
}

/** With `approve`, the card is a candidate's. */
function card(level, longest, { open, approve, hasWork, pinned = [] }) {
  const saved = approve && approvedAs(level);
  const faults = faultsOf(level);
  const over = (kind, columns, ...content) => html(kind, { style: across(columns, level.length) }, content);
  const onclick = (event) => (event.target.closest("button") ? approve(level) : open(level));
  const onkeydown = (event) => event.key === "Enter" && event.target === event.currentTarget && open(level);
  const figures = `${level.length} columns · ${bits(level.verdict.per_column)} bits of surprise a column`;
  return html(
    "article.card",
    { tabindex: 0, "data-key": level.origin, onclick, onkeydown },
    html(
      ".heading",
      html("h3", level.name),
      badges(level),
      hasWork(level) && html("span.badge.faint", approve ? "Re-rolled" : "Has a draft"),
      html("span.faint.remark", faults.length ? sentence(faults[0].message) : !level.pending && figures),
      saved ? html("span.saved", icon("check"), `Saved as ${saved.name}`) : approve && button("Approve", null),
    ),
    html(
      ".strip.along",
      { style: { "inline-size": stripLength(level, longest) } },
      picture(level),
      faults.map(({ columns }) => over(".fault", columns)),
      pinned.map((columns) => over(".pinned", columns, icon("pin"))),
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
  const long = levels.toSorted((a, b) => a.length - b.length)[Math.floor(0.8 * levels.length)];
  const cards = levels.map((level) => card(level, long.length, actions));
  await Promise.all(cards.slice(0, FIRST_SCREEN).map(loaded));
  const key = focusedKey();
  const width = isVertical() ? UPRIGHT.card : long && Math.max(0.8 * fullLength(long), 420);
  list.style.setProperty("--card", width ? `${width}px` : "100%");
  list.classList.toggle("upright", isVertical());
  list.replaceChildren(...cards);
  focusOn(list, key);
}
