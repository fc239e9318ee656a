import { button, element } from "./dom.js";

function table({ title, header, rows }) {
  const row = ([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, name), cells.map(figure));
  return element(
    "section",
    { class: "card" },
    element("h2", {}, title),
    element(
      "div",
      { class: "scroll", tabindex: 0, role: "group", "aria-label": title },
      element(
        "table",
        {},
        element("thead", {}, element("tr", {}, header.map((name) => element("th", { scope: "col" }, name)))),
        element("tbody", {}, rows.map(row)),
      ),
    ),
  );
}

// A percentage gets a bar, and its interval or count is set lighter.
function figure(text) {
  const [value, ...rest] = text.split(" ");
  const cell = element("td", {}, value, rest.length && element("span", { class: "hint" }, ` ${rest.join(" ")}`));
  if (value.endsWith("%")) {
    cell.classList.add("share");
    cell.style.setProperty("--share", value);
  }
  return cell;
}

function download(report) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(report, null, 2)], { type: "application/json" }));
  element("a", { href, download: "review-report.json" }).click();
  URL.revokeObjectURL(href);
}

export function reportView({ tables, legend, report }) {
  return element(
    "div",
    { class: "report" },
    element("div", { class: "heading" }, element("h1", {}, "Report"), button("Download JSON", () => download(report))),
    element("p", { class: "hint" }, legend),
    tables.map(table),
  );
}
