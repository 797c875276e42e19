// A list of levels, each with its picture, sections and verdict.

import { approvedAs } from "./approve.js";
import { bits, clamp, html, sentence } from "./dom.js";
import { across, badge, band, button, icon, picture } from "./widgets.js";

const LARGEST_CELL = 16;
const TALLEST = 260;

/** With `approve`, the card is a candidate's. */
export function card(level, { open, approve, widest = level.width }) {
  const { verdict } = level;
  const saved = approve && approvedAs(level);
  const cell = Math.min(LARGEST_CELL, TALLEST / level.height);
  const faults = verdict.reasons.map(({ columns }) => html(".fault", { style: across(columns, level.width) }));
  const onclick = (event) => (event.target.closest("button") ? approve(level) : open(level));
  const onkeydown = (event) => event.key === "Enter" && event.target === event.currentTarget && open(level);
  return html("article.card", { tabindex: 0, "data-key": level.key, onclick, onkeydown },
    html(".heading",
      html("h3", level.name),
      badge(verdict),
      html("span.faint.remark", verdict.accepted
        ? `${level.width} columns · ${bits(verdict.per_column)} bits of surprise a column`
        : sentence(verdict.reasons[0].message)),
      saved ? html("span.saved", icon("check"), `Saved as ${saved.name}`) : approve && button("Approve", null)),
    html(".strip", { style: { width: `min(${Math.min(100, (100 * level.width) / widest)}%, ${cell * level.width}px)` } },
      picture(level), faults, band(level)));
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

/** Change a list's cards, and keep the focus on the same level. */
export function redraw(list, cards, focus = focusedKey()) {
  list.replaceChildren(...cards);
  cards.find((card) => focus && card.dataset.key === focus)?.focus({ preventScroll: true });
}
