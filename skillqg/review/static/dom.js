// Strings become text nodes, so a user's text is never read as markup.
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function card(title, ...children) {
  return element("section", { class: "card notice" }, element("h1", {}, title), ...children);
}

export function button(label, click, kind = "") {
  return element("button", { type: "button", class: kind, click }, label);
}

export function warn(message) {
  const alert = document.getElementById("alert");
  alert.textContent = message;
  alert.hidden = !message;
}
