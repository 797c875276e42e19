// One level, to scroll, zoom and select columns in, with a map of the whole under it.

import { clamp, fill, html, svg } from "./dom.js";
import { across, band, icon } from "./widgets.js";

/** Pixels a cell. The art has 16, so these keep its pixels even. */
const ZOOMS = devicePixelRatio < 2 ? [4, 8, 16, 32, 48, 64] : [4, 8, 16, 24, 32, 48, 64];
const LANES_HEIGHT = 112;
const FULL_BAR = 24;
const EDGE = 32;
const PINCH_STEP = 40;

export class Stage {
  #cell = 16;
  #pinch = 0;
  #level = null;
  #marks = [html(".marks"), html(".marks")];
  #track = html(".track");
  #viewport = html(".viewport", { tabindex: 0, "aria-label": "The level" }, this.#track);
  #window = html(".window");
  #map = html(".map");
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
    new ResizeObserver(() => this.#placeWindow()).observe(this.#viewport);
    this.#viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#track.onpointerdown = (event) => event.button === 0 && this.#select(event, onselect);
    this.#track.onpointermove = (event) => this.#describe(this.#columnAt(event.clientX));
    this.#track.onpointerleave = () => fill(this.#readout);
    this.#map.onpointerdown = (event) => {
      const { left, width } = this.#map.getBoundingClientRect();
      drag(this.#map, event, (x) => this.#centre(((x - left) / width) * this.#level.width));
    };
  }

  show(level, frame) {
    this.#level = level;
    const { width, height } = level;
    const lanes = html(".lanes", band(level), surprise(level), ruler(width));
    fill(this.#track, html(".scene", frame, route(level)), lanes, this.#marks[0]);
    fill(this.#map, miniature(level, frame.querySelector("img")), band(level), this.#marks[1], this.#window);
    this.#map.style.maxWidth = `${(10 * width) / height}vh`;
    this.#setCell(this.#cell);
  }

  mark(selection, locks) {
    const { width, verdict } = this.#level;
    const over = (kind, span, label) => html(kind, { style: across(span, width) }, html("b", label));
    for (const marks of this.#marks) {
      fill(
        marks,
        verdict.reasons.map(({ columns }, place) => over(".fault", columns, place + 1)),
        locks.map((span) => over(".lock", span, icon("lock"))),
        selection && over(".selection", selection, selection.join(":")),
      );
    }
  }

  /** The view for a level that has just been opened. */
  reset() {
    const room = (this.#viewport.clientHeight - LANES_HEIGHT) / this.#level.height;
    this.#setCell(ZOOMS.findLast((cell) => cell <= clamp(room, 16, 32)));
    this.#viewport.scrollTo(0, this.#viewport.scrollHeight);
  }

  fit() {
    const { clientWidth, clientHeight } = this.#viewport;
    this.#setCell(Math.min(clientWidth / this.#level.width, (clientHeight - LANES_HEIGHT) / this.#level.height));
  }

  zoom(way, anchor = this.#viewport.clientWidth / 2) {
    const column = (this.#viewport.scrollLeft + anchor) / this.#cell;
    const cell = way > 0 ? ZOOMS.find((cell) => cell > this.#cell) : ZOOMS.findLast((cell) => cell < this.#cell);
    this.#setCell(cell ?? this.#cell);
    this.#viewport.scrollLeft = column * this.#cell - anchor;
  }

  reveal([first, stop]) {
    const [from, to] = this.visible();
    if (first < from || stop > to) this.#centre(Math.min((first + stop) / 2, first + 0.4 * (to - from)));
  }

  visible() {
    const { scrollLeft, clientWidth } = this.#viewport;
    return [scrollLeft / this.#cell, Math.min((scrollLeft + clientWidth) / this.#cell, this.#level.width)];
  }

  #setCell(cell) {
    this.#cell = cell;
    this.#track.style.width = `${cell * this.#level.width}px`;
    this.#track.classList.toggle("magnified", cell >= 16);
    this.#zoomLabel.textContent = `${Math.round((100 * cell) / 16)}%`;
    this.#placeWindow();
  }

  #centre(column) {
    this.#viewport.scrollLeft = column * this.#cell - this.#viewport.clientWidth / 2;
  }

  #placeWindow() {
    if (this.#level) Object.assign(this.#window.style, across(this.visible(), this.#level.width));
  }

  #columnAt(x) {
    return clamp(Math.floor((x - this.#track.getBoundingClientRect().left) / this.#cell), 0, this.#level.width - 1);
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
      this.zoom(-this.#pinch, event.clientX - viewport.getBoundingClientRect().left);
      this.#pinch = 0;
    } else if (!event.deltaX && viewport.scrollHeight <= viewport.clientHeight) {
      event.preventDefault();
      viewport.scrollLeft += event.deltaY;
    }
  }

  /** A drag selects columns, and scrolls at the edges. A click selects a section in the band, and elsewhere nothing. */
  #select(event, onselect) {
    const start = this.#columnAt(event.clientX);
    const section = event.target.closest(".band") && this.#level.sections.find(({ columns }) => start < columns[1]);
    const { left, right } = this.#viewport.getBoundingClientRect();
    let moved = false;
    onselect(section?.columns ?? null);
    drag(this.#track, event, (x) => {
      if (!(moved ||= Math.abs(x - event.clientX) > 3)) return;
      this.#viewport.scrollLeft += (x - clamp(x, left + EDGE, right - EDGE)) / 2;
      const column = this.#columnAt(x);
      onselect([Math.min(start, column), Math.max(start, column) + 1]);
    });
  }
}

/** Follow the pointer at each move and each frame, until it is released. */
function drag(element, { pointerId, clientX }, follow) {
  const move = (event) => follow((clientX = event.clientX));
  const frame = () => {
    if (!element.hasPointerCapture(pointerId)) return element.removeEventListener("pointermove", move);
    follow(clientX);
    requestAnimationFrame(frame);
  };
  element.setPointerCapture(pointerId);
  element.addEventListener("pointermove", move);
  frame();
}

function miniature({ width, height }, image) {
  const cell = Math.min(8, 2400 / width);
  const canvas = html("canvas", { width: Math.ceil(cell * width), height: Math.ceil(cell * height) });
  if (image?.naturalWidth) canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}

function route({ route, width, height }) {
  if (!route) return null;
  const cells = route.cells.map(([x, y]) => [x + 0.5, Math.max(y + 0.5, 0)]);
  // Round off the corners that the grid puts into a jump.
  const points = cells.map((cell, place) =>
    cell.map((value, axis) => ((cells[place - 1] ?? cell)[axis] + 4 * value + (cells[place + 1] ?? cell)[axis]) / 6),
  );
  const halfway = (place) =>
    points[place].map((value, axis) => (value + (points[place + 1] ?? points[place])[axis]) / 2);
  const d = points.map((point, place) => (place ? `Q${point} ${halfway(place)}` : `M${point}`)).join("");
  const stuck =
    route.stuck &&
    svg(
      "g.stuck",
      { transform: `translate(${route.stuck.map((at) => Math.max(at, 0) + 0.5)})` },
      svg("circle", { r: 0.6 }),
      svg("path", { d: "M-.25-.25l.5.5M.25-.25l-.5.5" }),
    );
  return svg(
    "svg.route",
    { viewBox: `0 0 ${width} ${height}` },
    svg("path.casing", { d }),
    svg("path.way", { d }),
    stuck,
  );
}

function surprise(level) {
  const d = level.surprise
    .map((bits, x) => `M${x + 0.12} ${FULL_BAR}h.76v-${clamp(bits, 0.4, FULL_BAR)}h-.76z`)
    .join("");
  return svg(
    "svg.surprise",
    { viewBox: `0 0 ${level.width} ${FULL_BAR}`, preserveAspectRatio: "none" },
    svg("path", { d }),
  );
}

function ruler(width) {
  const tick = (_, place) =>
    html("span", { style: across([10 * place, Math.min(10 * place + 10, width)], width) }, 10 * place);
  return html(".ruler", Array.from({ length: Math.ceil(width / 10) }, tick));
}
