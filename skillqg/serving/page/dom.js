// Small helpers. Text reaches the page only through `textContent` and text nodes, never as HTML.

export const find = (selector, within = document) => within.querySelector(selector);

export const fromTemplate = (id) => find(`#${id}`).content.firstElementChild.cloneNode(true);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function notify(message) {
  find("#notice").hidden = !message;
  find("#notice span").textContent = message ?? "";
}

export function report(error) {
  if (error.name !== "AbortError") notify(error.message);
}

find("#notice button").addEventListener("click", () => notify(null));
for (const button of document.querySelectorAll("[data-close]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
