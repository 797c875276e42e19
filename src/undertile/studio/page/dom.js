// Building elements. Text only ever enters the page as text nodes and attribute values, never as markup.

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  element.classList.add(...classes);
  const options = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(options)) {
    if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

/** `html("button.primary", { onclick }, "Approve")`. The attributes are optional. */
export const html = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);

/** Replace an element's children. Lists are flattened, and `false`, `null`, `undefined` and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((child) => child !== false && child !== "" && child != null),
  );
  return element;
}

export const counted = (number, noun, plural = `${noun}s`) => `${number} ${number === 1 ? noun : plural}`;
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const sentence = (text) => text.replace(/^[a-z]+(?=[ :,])/, (word) => word[0].toUpperCase() + word.slice(1));

/** A log-probability as bits of surprise. */
export const bits = (logProbability) => (-logProbability / Math.LN2).toFixed(2);
