// Build elements. Strings always become text nodes, so a label or a path is never read as HTML.

export const $ = (selector, within = document) => within.querySelector(selector);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

/** Replace a node's children. Lists are flattened, and false, null and "" are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const fileName = (path) => path.split("/").pop();
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** Show a fault until it is cleared by a call with none. */
export function warn(text = "") {
  fill($("#alert"), text).hidden = !text;
}

/** Ask for a line of text. Resolves to {text, also}, or to null if cancelled. */
export function ask({ title, hint, value = "", choices = [], also = "" }) {
  const dialog = $("#ask"), form = $("form", dialog);
  fill($("h2", dialog), title);
  fill($("p", dialog), hint);
  fill($("#choices"), choices.map((choice) => html("option", { value: choice })));
  fill($("#ask-also span"), also).parentNode.hidden = !also;
  form.reset();
  form.text.value = value;
  dialog.showModal();
  form.text.select();
  return new Promise((resolve) => {
    dialog.oncancel = () => resolve(null);
    form.onsubmit = (event) => resolve(event.submitter.value ? { text: form.text.value.trim(), also: form.also.checked } : null);
  });
}
