// The page's two views, and the run that fills the second.

import { setUpForm } from "./compose.js";
import { counted, find, report } from "./dom.js";
import { setUpExport } from "./exporting.js";
import { PassageView } from "./passage.js";
import { allQuestions, isShown, onChangeElsewhere, save, state } from "./store.js";
import { writeAll } from "./writing.js";

const HIGHEST_GRADE = 12;
let views = [];
// Aborts the run in progress, if there is one.
let run = null;
let isComposing = !state.work;

function renderFrame() {
  const questions = allQuestions();
  const kept = questions.filter((each) => each.status === "kept").length;
  find("#compose").hidden = !isComposing;
  find("#work").hidden = isComposing;
  Object.assign(find("#switch"), { hidden: !state.work, textContent: isComposing ? "Back to questions" : "New text" });
  Object.assign(find("#open-export"), { hidden: isComposing, disabled: !kept, textContent: `Export ${kept} kept` });
  Object.assign(find("#replacing"), {
    hidden: !questions.length,
    textContent: `This replaces your ${counted(questions.length, "question")}, ${kept} of them kept. Go back to export them first.`,
  });
  if (!state.work) return;
  const total = views.length;
  const done = state.work.results.filter(Boolean).length;
  const from = done < total ? `${done} of ${counted(total, "passage")}` : counted(total, "passage");
  find("#progress").textContent = `${counted(questions.length, "question")} from ${from}`;
  Object.assign(find("#bar"), { hidden: done === total, max: total, value: done });
  Object.assign(find("#pause"), { hidden: done === total, textContent: run ? "Pause" : "Continue" });
}

function renderAll() {
  for (const view of views) view.render(Boolean(run));
  renderFrame();
}

function changed() {
  save("work");
  renderFrame();
}

function stop() {
  run?.abort();
  run = null;
}

async function start() {
  const own = (run = new AbortController());
  renderAll();
  const show = (index) => {
    views[index].render();
    changed();
  };
  await writeAll(own.signal, show, report).catch(report);
  if (run !== own) return;
  stop();
  renderAll();
}

function showWork() {
  stop();
  isComposing ||= !state.work;
  views = state.source?.passages.map((_, index) => new PassageView(index, changed)) ?? [];
  find("#passages").replaceChildren(...views.map((view) => view.element));
  if (state.work) {
    find("#title").textContent = state.source.title;
    Object.assign(find("#left-out"), { hidden: !state.source.leftOut, textContent: state.source.leftOut });
    find("#show").value = state.work.show;
    find("#filter-grade").value = state.work.maxGrade ?? "";
  }
  renderAll();
}

function begin(source, options) {
  const results = source.passages.map(() => null);
  state.source = source;
  state.work = { options, results, isPaused: false, show: "active", maxGrade: options.max_grade };
  save("source", "work");
  isComposing = false;
  showWork();
  find("#title").focus();
  start();
}

/** For a control that changes the work as a whole. */
function on(selector, eventName, change) {
  find(selector).addEventListener(eventName, ({ target }) => {
    change(target.value);
    save("work");
    renderAll();
  });
}

for (const select of document.querySelectorAll(".grades")) {
  select.add(new Option("Any", ""));
  for (let grade = 1; grade <= HIGHEST_GRADE; grade++) select.add(new Option(`Up to ${grade}`, grade));
}
on("#show", "change", (value) => (state.work.show = value));
on("#filter-grade", "change", (value) => (state.work.maxGrade = value ? Number(value) : null));
on("#keep-all", "click", () => allQuestions().filter(isShown).forEach((each) => (each.status = "kept")));
on("#pause", "click", () => {
  state.work.isPaused = Boolean(run);
  if (run) stop();
  else start();
});
find("#switch").addEventListener("click", () => {
  isComposing = !isComposing;
  renderFrame();
  find(isComposing ? "#text" : "#title").focus();
});
onChangeElsewhere(showWork);
setUpForm(begin);
setUpExport();
showWork();
if (state.work && !state.work.isPaused) start();
