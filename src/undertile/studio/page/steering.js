// The controls that steer both generating and re-rolling. They change a `{ sections, tags, temperature }` in place.

import { studio } from "./api.js";
import { fill, html } from "./dom.js";
import { button, colours, group, numberField, slider, toast } from "./widgets.js";

export const noSteering = () => ({ sections: [], tags: {}, temperature: 1 });

/** The name that was last given to each section. */
export const renamed = new Map();

/** Follow the sections' new names, and drop what a refitted model no longer has. */
export function prune(steering) {
  const { sections, tags } = studio.state.style;
  const exists = (name) => sections.some((section) => section.name === name);
  for (const step of steering.sections) {
    for (let hops = renamed.size; hops && !exists(step[0]); hops--) step[0] = renamed.get(step[0]) ?? step[0];
    if (!exists(step[0])) toast(`The model no longer has the section “${step[0]}”, so it has left the plan`, "note");
  }
  steering.sections = steering.sections.filter(([name]) => exists(name));
  steering.tags = Object.fromEntries(Object.entries(steering.tags).filter(([tag]) => tags.includes(tag)));
}

export function planControl(steering, changed, withoutPlan) {
  const { sections } = studio.state.style;
  const steps = html("ol.plan");
  const edit = (change) => () => {
    change();
    draw();
    changed();
  };
  const row = (step, place) =>
    html(
      "li",
      html("span.chip", { style: colours(sections.find((section) => section.name === step[0])) }, step[0]),
      html("span.faint", "×"),
      numberField(`Share of ${step[0]}`, {
        value: step[1],
        min: 1,
        max: 20,
        onchange: (share) => changed((step[1] = share)),
      }),
      button(
        `Remove ${step[0]}`,
        edit(() => steering.sections.splice(place, 1)),
        { symbol: "cross", kind: "quiet", compact: true },
      ),
    );
  const draw = () => fill(steps, steering.sections.length ? steering.sections.map(row) : html("li.faint", withoutPlan));
  const choice = ({ name, colour }) =>
    html(
      "button.choice",
      { title: `Add ${name} to the plan`, onclick: edit(() => steering.sections.push([name, 1])) },
      html("i.swatch", { style: { background: colour } }),
      html("span", name),
    );
  draw();
  return group("Section plan", html(".choices", sections.map(choice)), steps);
}

export function amountControls(steering, changed) {
  const describe = (amount) => (amount > 0 ? `+${amount}` : amount < 0 ? `−${-amount}` : "usual");
  const tagSlider = (tag) =>
    slider(tag, {
      value: new Map(Object.entries(steering.tags)).get(tag) ?? 0,
      min: -2,
      max: 2,
      step: 0.5,
      describe,
      onchange(amount) {
        steering.tags = { ...steering.tags, [tag]: amount };
        if (!amount) delete steering.tags[tag];
        changed();
      },
    });
  const temperature = slider("temperature", {
    value: steering.temperature,
    min: 0.4,
    max: 2,
    step: 0.1,
    describe: (value) => value.toFixed(1),
    onchange: (value) => changed((steering.temperature = value)),
  });
  return [group("Less or more", studio.state.style.tags.map(tagSlider)), group("Safer or wilder", temperature)];
}
