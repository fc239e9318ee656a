// The form: a text or a file, and what to ask of it.

import { info, passagesOf } from "./api.js";
import { counted, find, notify, report } from "./dom.js";
import { save, state } from "./store.js";

const TITLE_WORDS = 7;
const form = find("#compose");
const skillBoxes = [...form.elements.skills];
const numbers = { per_passage: find("#per-passage"), choices: find("#choices"), max_grade: find("#max-grade") };
let file = null;

function options() {
  const given = Object.entries(numbers).map(([name, field]) => [name, field.value ? Number(field.value) : null]);
  return { ...Object.fromEntries(given), skills: skillBoxes.filter((box) => box.checked).map((box) => box.value) };
}

function choose(chosen) {
  file = chosen ?? null;
  find("#file-name").textContent = file?.name ?? "or drop one here";
  find("#remove-file").hidden = !file;
  find("#text").disabled = Boolean(file);
  // Or choosing the same file again would go unnoticed.
  find("#file").value = "";
}

function titleOf(text) {
  const words = text.trim().split("\n", 1)[0].split(/\s+/, TITLE_WORDS + 1);
  const opening = [...words.slice(0, TITLE_WORDS).join(" ")].slice(0, 80).join("");
  return opening + (words.length > TITLE_WORDS ? "…" : "");
}

function leftOut({ skipped, rejected, problems }) {
  const reasons = Object.entries(skipped).map(([reason, count]) => `${counted(count, "passage")} (${reason})`);
  if (rejected) reasons.push(`${counted(rejected, "unreadable part")} (${problems[0]})`);
  return reasons.length ? `Left out: ${reasons.join(", ")}.` : "";
}

async function readSource() {
  const text = find("#text").value;
  if (!file && !text.trim()) throw new Error("Paste some text, or upload a document.");
  if (!options().skills.length) throw new Error("Choose at least one skill.");
  const { passages, summary } = await passagesOf(file ?? new File([text], "pasted.txt"));
  const title = file ? file.name.replace(/(?<=.)\.\w+$/, "") : titleOf(text);
  return { title, passages, leftOut: leftOut(summary) };
}

export function setUpForm(onSource) {
  if (state.draft) {
    find("#text").value = state.draft.text;
    for (const box of skillBoxes) box.checked = state.draft.skills.includes(box.value);
    for (const [name, field] of Object.entries(numbers)) field.value = state.draft[name] ?? "";
  }
  form.addEventListener("input", () => {
    state.draft = { ...options(), text: find("#text").value };
    save("draft");
  });
  form.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = find("#write");
    if (button.ariaDisabled) return;
    const label = button.textContent;
    Object.assign(button, { ariaDisabled: true, textContent: "Reading…" });
    notify(null);
    await readSource().then((source) => onSource(source, options()), report);
    Object.assign(button, { ariaDisabled: null, textContent: label });
  });

  find("#file").addEventListener("change", ({ target }) => choose(target.files[0]));
  find("#remove-file").addEventListener("click", () => {
    choose(null);
    find("#text").focus();
  });
  for (const name of ["dragover", "dragleave", "drop"]) {
    form.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      find("#drop").classList.toggle("over", name === "dragover");
      if (name === "drop") choose(event.dataTransfer.files[0]);
    });
  }
  info().then(({ suffixes }) => (find("#file").accept = suffixes.join(",")), report);
}
