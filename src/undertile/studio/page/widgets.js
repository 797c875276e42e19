// Small parts that several views use.

import { studio } from "./api.js";
import { across } from "./axis.js";
import { fill, html, sentence, svg } from "./dom.js";

const ICONS = {
  check: "M3 8.5l3.5 3.5L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 3v10M14 3v10M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  roll: "M4 2h8a2 2 0 012 2v8a2 2 0 01-2 2H4a2 2 0 01-2-2V4a2 2 0 012-2zM5.3 5.3h.1M8 8h.1M10.7 10.7h.1",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 015 0v2.5",
  pin: "M8 14.5V10M4 10h8l-2-3V2H6v5z",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h3",
  route: "M1.5 12.5h2C5 1 10.5 1 12.5 12.5h2",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export function button(label, onclick, { symbol, key, kind = "plain", compact = false } = {}) {
  const title = key ? `${label} (${key})` : label;
  const text = !compact && [html("span", label), key && html("kbd", key)];
  return html(`button.${kind}`, { type: "button", title, "aria-label": label, onclick }, symbol && icon(symbol), text);
}

export const colours = (section) => ({ background: section.colour, color: section.ink });

export const band = (level) =>
  html(
    ".band",
    level.sections.map((run) =>
      html(
        "span",
        { title: run.name, style: { ...across(run.columns, level.length), ...colours(run) } },
        html("b", run.name),
      ),
    ),
  );

/** The art and the roles change how a level looks, so each revision of the folder has its own address. */
export const pictureSource = ({ key }) => `pictures/${key}?${studio.state.revision}`;

/** A level's picture. If it cannot be drawn, the reason takes its place. */
export function picture(level) {
  const source = pictureSource(level);
  const image = html("img", { loading: "lazy", src: source, alt: level.name, draggable: "false" });
  const frame = html(".picture", { style: { "aspect-ratio": `${level.width} / ${level.height}` } }, image);
  image.onerror = async () => {
    const why = await fetch(source).then(
      (reply) => (reply.ok ? "it is too large to show" : reply.text()),
      () => "no picture",
    );
    fill(frame, html("p.missing", sentence(why)));
  };
  return frame;
}

/** Wait for the picture in an element, so that it can replace another with no blank between them. */
export async function loaded(element) {
  const image = element.querySelector("img");
  image.loading = "eager";
  await image.decode().catch(() => {});
  return element;
}

export const placeholder = (title, ...rest) => html(".placeholder", html("h2", title), rest);

export const notice = (message, ...rest) =>
  html(".notice", { role: "alert" }, icon("warning"), html("span", sentence(message)), rest);

/** A "good" or "bad" message passes by itself. A "note" stays until it is closed. */
export function toast(message, kind = "good") {
  const element = html(`.toast.${kind}`, icon(kind === "good" ? "check" : "warning"), html("span", sentence(message)));
  document.querySelector("#toasts").append(element);
  const close = () => element.remove();
  if (kind === "note") element.append(button("Close", close, { symbol: "cross", kind: "quiet", compact: true }));
  else setTimeout(close, kind === "good" ? 3500 : 8000);
}

export const complain = (error) => toast(error.message, "bad");

export function dialog(title, ...content) {
  const element = html("dialog", { "aria-label": title, onclose: () => element.remove() }, html("h2", title), content);
  document.body.append(element);
  element.showModal();
  return element;
}

export const group = (title, ...content) => html("section.group", html("h3", title), content);

export function slider(label, { value, describe, onchange, ...range }) {
  const output = html("output", describe(value));
  const input = html("input", { type: "range", "aria-label": label, ...range, value });
  input.oninput = () => {
    output.textContent = describe(input.valueAsNumber);
    onchange(input.valueAsNumber);
  };
  return html("label.slider", html("span", { title: label }, label), input, output);
}

/**
 * `onchange` is told of each valid number as it is typed, and `onsettle` when the field is left or Enter is pressed.
 * A number that is invalid, or that they refuse, gets the reason under it.
 */
export function numberField(label, { onchange, onsettle, ...range }) {
  const input = html("input", { type: "number", required: true, "aria-label": label, ...range });
  const why = html("small", { role: "alert" });
  async function tell(listener) {
    why.textContent = input.validationMessage;
    try {
      if (input.validity.valid) await listener?.(input.value === "" ? null : input.valueAsNumber);
    } catch (error) {
      why.textContent = sentence(error.message);
    }
  }
  input.oninput = () => {
    input.dataset.typed = "";
    tell(onchange);
  };
  input.onchange = () => {
    delete input.dataset.typed;
    if (onsettle && input.isConnected) tell(onsettle);
  };
  return html("span.number", input, why);
}

export function checkbox(label, checked, onchange) {
  const input = html("input", { type: "checkbox", checked, "aria-label": label });
  input.onchange = () => onchange(input.checked);
  return html("label.setting", label, input);
}
