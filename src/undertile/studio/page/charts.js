// The model's charts.

import { html, svg } from "./dom.js";

const plus = ([x, y], [dx, dy], times = 1) => [x + times * dx, y + times * dy];
const towards = (from, to, distance) => {
  const way = plus(to, from, -1);
  return plus(from, way, distance / Math.hypot(...way));
};

/** Sections on a ring. An arrow's width is its share of the changes out of its section. */
export function stateGraph(sections, transition) {
  const count = sections.length;
  const radius = Math.min(24, 220 / count);
  const directions = sections.map((_, place) => {
    const angle = (2 * Math.PI * (place - 0.5)) / count;
    return [Math.sin(angle), -Math.cos(angle)];
  });
  const reach = Math.max(...directions.flat().map(Math.abs));
  const places = directions.map(([x, y]) => (count > 1 ? [(122 * x) / reach, (100 * y) / reach] : [0, 0]));

  function arrow(from, to) {
    const share = transition[from][to] / (1 - transition[from][from]);
    if (from === to || !(share >= 0.05)) return null;
    const [dx, dy] = plus(places[to], places[from], -1);
    const bend = plus(plus(places[from], [dx, dy], 0.5), [dy, -dx], 0.13);
    const tip = towards(places[to], bend, radius + 3);
    const neck = towards(tip, bend, 10);
    const [ax, ay] = plus(tip, neck, -1);
    return svg(
      "g.arrow",
      { style: { color: sections[from].colour } },
      svg("title", `${Math.round(100 * share)}% of changes from ${sections[from].name} lead to ${sections[to].name}`),
      svg("path", {
        d: `M${towards(places[from], bend, radius + 3)}Q${bend} ${neck}`,
        "stroke-width": 0.6 + 4 * share,
      }),
      svg("polygon", { points: [tip, plus(neck, [ay, -ax], 0.55), plus(neck, [ay, -ax], -0.55)].join(" ") }),
    );
  }

  function node({ name, colour, ink, stay }, place) {
    const [x, y] = places[place];
    return svg(
      "g",
      svg("circle", { cx: x, cy: y, r: radius, fill: colour }),
      svg("text.stay", { x, y, fill: ink }, Math.round(stay)),
      svg("text.name", { x: x * 1.1, y: y + (y > 1 ? 1 : -1) * (radius + 12) }, name),
    );
  }

  return svg(
    "svg.graph",
    { viewBox: "-190 -152 380 304", role: "img", "aria-label": "The state graph" },
    sections.map((_, from) => sections.map((_, to) => arrow(from, to))),
    sections.map(node),
  );
}

/** The held-out gain of each number of sections. A bar is a button that fits that many. */
export function choiceChart(choices, chosen, choose) {
  const most = Math.max(...choices.map(([, gain]) => gain), 1e-9);
  const bar = ([count, gain]) =>
    html(
      "button",
      { title: `Fit ${count}`, "aria-pressed": String(count === chosen), onclick: () => choose(count) },
      html("small", (gain / Math.LN2).toFixed(2)),
      html("i", { style: { height: `${Math.max((64 * gain) / most, 1)}px` } }),
      html("b", count),
    );
  return html(".choice-chart", choices.map(bar));
}

/** Each level as a dot, approved ones above generated ones, on one scale. */
export function measureChart({ name, unit, approved, generated }) {
  const most = Math.max(...approved, ...generated, 1);
  const at = (value) => ({ left: `${(100 * value) / most}%` });
  const row = (kind, values) => {
    const mean = values.reduce((sum, value) => sum + value) / values.length;
    return html(
      `.row.${kind}`,
      html("span.faint", kind),
      html(
        ".dots",
        values.map((value) => html("i", { title: value.toFixed(1), style: at(value) })),
        html("em", { style: at(mean) }),
      ),
      html("b", mean.toFixed(1)),
    );
  };
  return html(
    ".measure",
    html("h4", name, html("span.faint", unit)),
    row("approved", approved),
    row("generated", generated),
  );
}
