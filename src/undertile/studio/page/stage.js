// One level, to scroll, zoom and select columns in, with a map of the whole under it.

import { across, along, breadthOf, isBackward, isVertical, onScreen } from "./axis.js";
import { clamp, fill, html, svg } from "./dom.js";
import { routeOver } from "./route.js";
import { faultsOf } from "./verdict.js";
import { band, icon } from "./widgets.js";

/** Pixels a cell. The art has 16, so these keep its pixels even. */
const ZOOMS = devicePixelRatio < 2 ? [4, 8, 16, 32, 48, 64] : [4, 8, 16, 24, 32, 48, 64];
const LANES = 112;
const FULL_BAR = 24;
const EDGE = 32;
const PINCH_STEP = 40;

export class Stage {
  #cell = 16;
  #pinch = 0;
  #level = null;
  #marks = [html(".marks"), html(".marks")];
  #track = html(".track.along");
  #viewport = html(".viewport", { tabindex: 0, "aria-label": "The level" }, this.#track);
  #window = html(".window");
  #map = html(".map.along");
  #readout = html("span.readout");
  #zoomLabel = html("output");

  constructor({ onselect, tools }) {
    const legend = html("span.legend", html("i.line"), "route", html("i.bars"), `surprise, up to ${FULL_BAR} bits`);
    this.element = html(
      ".stage",
      this.#viewport,
      html(".under", legend, this.#readout, html(".tools", tools(this.#zoomLabel))),
      html(".overview", this.#map),
    );
    this.#viewport.onscroll = () => this.#placeWindow();
    new ResizeObserver(() => {
      if (this.#level && !isVertical()) this.#viewport.scrollTop = this.#viewport.scrollHeight; // The floor stays in view.
      this.#placeWindow();
    }).observe(this.#viewport);
    this.#viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#track.onpointerdown = (event) => event.button === 0 && this.#select(event, onselect);
    this.#track.onpointermove = (event) => this.#describe(this.#columnAt(event[along().pointer]));
    this.#track.onpointerleave = () => fill(this.#readout);
    this.#map.onpointerdown = (event) => {
      const box = this.#map.getBoundingClientRect();
      const [near, far, { length }] = [box[along().near], box[along().far], this.#level];
      drag(this.#map, event, (at) => this.#centre(onScreen(((at - near) / (far - near)) * length, length)));
    };
  }

  show(level, frame) {
    this.#level = level;
    const lanes = html(".lanes", band(level), surprise(level), ruler(level.length));
    fill(this.#track, html(".scene", frame, routeOver(level)), lanes, this.#marks[0]);
    fill(this.#map, miniature(level, frame.querySelector("img")), band(level), this.#marks[1], this.#window);
    this.#map.style.maxInlineSize = `${(10 * level.length) / breadthOf(level)}vh`;
    this.#setCell(this.#cell);
  }

  mark(selection, locks) {
    const over = (kind, span, label) => html(kind, { style: across(span, this.#level.length) }, html("b", label));
    for (const marks of this.#marks) {
      fill(
        marks,
        faultsOf(this.#level).map(({ columns }, place) => over(".fault", columns, place + 1)),
        locks.map((span) => over(".lock", span, icon("lock"))),
        selection && over(".selection", selection, selection.join(":")),
      );
    }
  }

  /** The view for a level that has just been opened. */
  reset() {
    this.#setCell(ZOOMS.findLast((cell) => cell <= clamp(this.#cellToFill(), 16, 32)));
    this.#viewport.scrollTo(0, this.#viewport.scrollHeight);
    this.#centre(0);
  }

  fit() {
    this.#setCell(Math.min(this.#viewport[along().room] / this.#level.length, this.#cellToFill()));
  }

  zoom(way, anchor = this.#viewport[along().room] / 2) {
    const { scroll } = along();
    const place = (this.#viewport[scroll] + anchor) / this.#cell;
    const cell = way > 0 ? ZOOMS.find((cell) => cell > this.#cell) : ZOOMS.findLast((cell) => cell < this.#cell);
    this.#setCell(cell ?? this.#cell);
    this.#viewport[scroll] = place * this.#cell - anchor;
  }

  reveal([first, stop]) {
    const [from, to] = this.visible();
    if (first < from || stop > to) this.#centre(Math.min((first + stop) / 2, first + 0.4 * (to - from)));
  }

  visible() {
    const [scrolled, room, { length }] = [this.#viewport[along().scroll], this.#viewport[along().room], this.#level];
    const ends = [scrolled, scrolled + room].map((at) => onScreen(Math.min(at / this.#cell, length), length));
    return ends.sort((a, b) => a - b);
  }

  #cellToFill() {
    return (this.#viewport[along().breadth] - LANES) / breadthOf(this.#level);
  }

  #setCell(cell) {
    this.#cell = cell;
    this.#track.style.inlineSize = `${cell * this.#level.length}px`;
    this.#track.classList.toggle("magnified", cell >= 16);
    this.#zoomLabel.textContent = `${Math.round((100 * cell) / 16)}%`;
    this.#placeWindow();
  }

  #centre(column) {
    const { scroll, room } = along();
    this.#viewport[scroll] = onScreen(column, this.#level.length) * this.#cell - this.#viewport[room] / 2;
  }

  #placeWindow() {
    if (this.#level) Object.assign(this.#window.style, across(this.visible(), this.#level.length));
  }

  #columnAt(at) {
    const cells = (at - this.#track.getBoundingClientRect()[along().near]) / this.#cell;
    return clamp(Math.floor(onScreen(cells, this.#level.length)), 0, this.#level.length - 1);
  }

  #describe(column) {
    const section = this.#level.sections.find(({ columns }) => column < columns[1]);
    fill(this.#readout, `column ${column} · ${section.name} · ${this.#level.surprise[column].toFixed(1)} bits`);
  }

  #wheel(event) {
    const viewport = this.#viewport;
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      if (Math.abs((this.#pinch += event.deltaY)) < PINCH_STEP) return;
      this.zoom(-this.#pinch, event[along().pointer] - viewport.getBoundingClientRect()[along().near]);
      this.#pinch = 0;
    } else if (!event.deltaX && viewport.scrollHeight <= viewport.clientHeight) {
      event.preventDefault();
      viewport.scrollLeft += event.deltaY;
    }
  }

  /** A drag selects columns, and scrolls at the edges. A click selects a section in the band, and elsewhere nothing. */
  #select(event, onselect) {
    const { pointer, scroll, near, far } = along();
    const start = this.#columnAt(event[pointer]);
    const section = event.target.closest(".band") && this.#level.sections.find(({ columns }) => start < columns[1]);
    const box = this.#viewport.getBoundingClientRect();
    let moved = false;
    onselect(section?.columns ?? null);
    drag(this.#track, event, (at) => {
      if (!(moved ||= Math.abs(at - event[pointer]) > 3)) return;
      this.#viewport[scroll] += (at - clamp(at, box[near] + EDGE, box[far] - EDGE)) / 2;
      const column = this.#columnAt(at);
      onselect([Math.min(start, column), Math.max(start, column) + 1]);
    });
  }
}

/** Follow the pointer along the level at each move and each frame, until it is released. */
function drag(element, start, follow) {
  let at = start[along().pointer];
  const move = (event) => follow((at = event[along().pointer]));
  const frame = () => {
    if (!element.hasPointerCapture(start.pointerId)) return element.removeEventListener("pointermove", move);
    follow(at);
    requestAnimationFrame(frame);
  };
  element.setPointerCapture(start.pointerId);
  element.addEventListener("pointermove", move);
  frame();
}

function miniature({ width, height, length }, image) {
  const cell = Math.min(8, 2400 / length);
  const canvas = html("canvas", { width: Math.ceil(cell * width), height: Math.ceil(cell * height) });
  if (image?.naturalWidth) canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}

function surprise({ surprise, length }) {
  const d = (isBackward() ? surprise.toReversed() : surprise)
    .map((bits, x) => `M${x + 0.12} ${FULL_BAR}h.76v-${clamp(bits, 0.4, FULL_BAR)}h-.76z`)
    .join("");
  const [size, transform] = isVertical() ? [[FULL_BAR, length], "matrix(0 1 1 0 0 0)"] : [[length, FULL_BAR], null];
  return svg(
    "svg.surprise",
    { viewBox: `0 0 ${size.join(" ")}`, preserveAspectRatio: "none" },
    svg("path", { d, transform }),
  );
}

function ruler(length) {
  const tick = (_, place) =>
    html("span", { style: across([10 * place, Math.min(10 * place + 10, length)], length) }, 10 * place);
  return html(".ruler", Array.from({ length: Math.ceil(length / 10) }, tick));
}
