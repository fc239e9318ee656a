// The dialog that downloads what is kept.

import { download, info } from "./api.js";
import { counted, element, find, report } from "./dom.js";
import { keptRecords, state } from "./store.js";

const AUDIENCES = { teaching: "For teaching", ml: "For machine learning" };
const dialog = find("#export");
const { heading, format } = find("form", dialog).elements;

async function open() {
  const { formats } = await info();
  if (!format.length) {
    for (const [audience, label] of Object.entries(AUDIENCES)) {
      const options = formats.filter((each) => each.audience === audience).map((each) => new Option(each.label, each.name));
      format.append(Object.assign(element("optgroup", ...options), { label }));
    }
  }
  heading.value = state.source.title;
  find("h2", dialog).textContent = `Export ${counted(keptRecords().length, "kept question")}`;
  find(".fault", dialog).textContent = "";
  dialog.showModal();
}

export function setUpExport() {
  find("#open-export").addEventListener("click", () => open().catch(report));
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    download({ format: format.value, title: heading.value, questions: keptRecords() }).then(
      () => dialog.close(),
      (error) => (find(".fault", dialog).textContent = error.message),
    );
  });
}
