// The tiles, object types and layers as pictures. A click or a drag paints them with a role or a tag.

import { changeDetector, studio } from "../api.js";
import { fill, html } from "../dom.js";

const COLOURS = { solid: "#8f9bc9", one_way: "#d9a066", deadly: "#ff7a45", start: "#4fd6ac", goal: "#4fd6ac" };
const [OTHER_ROLE, TAG] = ["#6cc0f0", "#e3a6d0"];

const spoken = (role) => role.replace("_", " ");
const colourOf = ({ role, tag }) => (tag ? TAG : role ? (COLOURS[role] ?? OTHER_ROLE) : "#9aa1b8");
const titleOf = ({ kind, name, layer }) =>
  kind === "tiles" ? (name.length > 2 && name.includes(":") ? name.split(":")[0] : layer) : kind;

export class Palette {
  #brush = { role: "solid" };
  #brushes = html(".brushes");
  #sheet = html(".sheet");
  #buttons = [];
  #swatches = [];
  #game = null;
  #newTags = [];
  #hasOtherSwatches = changeDetector();
  #hasOtherBrushes = changeDetector();
  #edit;

  constructor(edit) {
    this.#edit = edit;
    this.element = html(".palette", this.#brushes, this.#sheet);
    this.#sheet.onpointerdown = (event) => event.button === 0 && this.#stroke(event);
    // A click without a pointer comes from the keyboard.
    this.#sheet.onclick = ({ detail, target }) => detail || this.#paint([this.#placeOf(target)]);
  }

  show({ swatches, ...game }) {
    // Scenery has the most tiles and needs no roles, so the smaller tilesets come first.
    const rank = ([first, ...rest]) => ({ layers: -2, objects: -1, tiles: rest.length })[first.kind];
    const groups = [...Map.groupBy(swatches, (swatch) => `${swatch.kind} ${titleOf(swatch)}`).values()];
    groups.sort((a, b) => rank(a) - rank(b));
    [this.#swatches, this.#game] = [groups.flat(), game];
    if (
      this.#hasOtherSwatches(
        this.#swatches.map(({ kind, name }) => [kind, name]),
        game.art,
      )
    ) {
      this.#buttons = this.#swatches.map(swatchButton);
      const rest = [...this.#buttons];
      const section = (members) => [html("h3", titleOf(members[0])), html(".swatches", rest.splice(0, members.length))];
      fill(this.#sheet, groups.map(section));
    }
    this.#drawBrushes();
  }

  #drawBrushes() {
    const tags = [...new Set([...this.#game.tags, ...this.#newTags, this.#brush.tag].filter(Boolean))];
    if (this.#hasOtherBrushes(tags)) {
      const brush = (label, choice) =>
        html(
          "button.choice",
          { "data-brush": JSON.stringify(choice), onclick: () => this.#choose(choice) },
          html("i.swatch", { style: { background: colourOf(choice) } }),
          label,
        );
      const name = html("input", { placeholder: "new tag", "aria-label": "New tag", maxlength: 40, required: true });
      const add = (event) => {
        event.preventDefault();
        this.#newTags.push(name.value.trim());
        this.#choose({ tag: name.value.trim() });
      };
      fill(
        this.#brushes,
        html("p.faint", "Choose a role or a tag. Then click a picture, or drag from one to another."),
        this.#game.roles.map((role) => brush(spoken(role), { role })),
        brush("nothing", {}),
        tags.map((tag) => brush(`#${tag}`, { tag })),
        html("form", { onsubmit: add }, name),
      );
    }
    for (const button of this.#brushes.querySelectorAll("button"))
      button.ariaPressed = button.dataset.brush === JSON.stringify(this.#brush);
    this.#swatches.forEach((swatch, place) => this.#label(this.#buttons[place], swatch));
  }

  #choose(brush) {
    this.#brush = brush;
    this.#drawBrushes();
  }

  #label(button, swatch) {
    const { kind, name, layer, roles, inherited, tags } = swatch;
    const mark = (text, choice, kind = "b") => html(kind, { style: { "--colour": colourOf(choice) } }, text);
    fill(
      button.lastChild,
      roles.map((role) => mark(spoken(role), { role })),
      inherited.map((role) => mark(spoken(role), { role }, "b.inherited")),
      tags.map((tag) => mark(`#${tag}`, { tag })),
    );
    button.title = inherited.length ? `${name}: ${inherited.map(spoken).join(", ")}, as is all of “${layer}”` : name;
    button.ariaPressed = this.#has(swatch);
    const { role, tag } = this.#brush;
    button.disabled = kind === "layers" && Boolean(tag || (role && !this.#game.layerRoles.includes(role)));
  }

  #has({ roles, tags }) {
    return roles.includes(this.#brush.role) || tags.includes(this.#brush.tag);
  }

  #placeOf(element) {
    return this.#buttons.indexOf(element?.closest(".tile:enabled"));
  }

  /** As in selecting text, a drag takes in all from its first picture to its last. */
  #stroke({ target, pointerId }) {
    const first = this.#placeOf(target);
    if (first < 0) return;
    let places = [first];
    this.#sheet.setPointerCapture(pointerId);
    this.#sheet.onpointermove = ({ clientX, clientY }) => {
      const last = this.#placeOf(document.elementFromPoint(clientX, clientY));
      if (this.#swatches[last]?.kind !== this.#swatches[first].kind) return;
      places = Array.from({ length: Math.abs(last - first) + 1 }, (_, step) => first + step * Math.sign(last - first));
      this.#buttons.forEach((button, place) => button.classList.toggle("stroked", places.includes(place)));
    };
    this.#sheet.onpointerup = this.#sheet.onpointercancel = ({ type }) => {
      this.#sheet.onpointermove = this.#sheet.onpointerup = this.#sheet.onpointercancel = null;
      this.#buttons.forEach((button) => button.classList.remove("stroked"));
      if (type === "pointerup") this.#paint(places);
    };
  }

  /** The first decides whether all get the brush or lose it. */
  #paint(places) {
    const swatches = places.map((place) => this.#swatches[place]);
    if (!swatches[0]) return;
    const { role, tag } = this.#brush;
    const on = Boolean(role || tag) && !this.#has(swatches[0]);
    this.#edit("paint", { kind: swatches[0].kind, names: swatches.map(({ name }) => name), role, tag, on });
  }
}

function swatchButton({ kind, name }) {
  const source = `swatches/${kind}?${new URLSearchParams({ name, revision: studio.state.revision })}`;
  return html(
    `button.tile.${kind}`,
    { "aria-label": name },
    kind !== "layers" && html("img", { src: source, loading: "lazy", alt: "", draggable: "false" }),
    html("small", kind === "tiles" ? name.replace(/^.+:(?=.)/, "") : name),
    html("span"),
  );
}
