// Which screen is shown, and moving between them.
import { call, cameForReport, mayReadReport } from "./api.js";
import { button, card, element, warn } from "./dom.js";
import { reportView } from "./report.js";
import { sheetView, showAnswers, showMissing } from "./sheet.js";

const SETTLE = "settle";
const REPORT = "report";
const view = document.getElementById("view");
const raterButton = document.getElementById("rater");
const state = {
  rater: sessionStorage.getItem("rater"),
  tab: cameForReport ? REPORT : sessionStorage.getItem("tab"),
  forms: {},
  entries: [],
  disputes: [],
  sheet: null,
};

// Steps run one at a time, so that answers and moves typed quickly keep their order.
let lastStep = Promise.resolve();
function step(action) {
  return (...values) => {
    lastStep = lastStep
      .then(async () => {
        view.setAttribute("aria-busy", true);
        await action(...values);
      })
      .catch((error) => (error.status === 401 ? askForKey() : warn(error.message)))
      .finally(() => view.removeAttribute("aria-busy"));
  };
}

const asRater = (method, path, body) => call(method, `${path}?rater=${encodeURIComponent(state.rater)}`, body);
const entriesOf = (tab) => (tab === SETTLE ? state.disputes : state.entries.filter(({ task }) => task === tab));
const countDone = (entries) => entries.filter(({ done }) => done).length;
const sheetPath = (id) => `${state.tab === SETTLE ? "disputes" : "items"}/${id}`;
const position = () => entriesOf(state.tab).findIndex(({ id }) => id === state.sheet.id);
const unfinishedTask = () => state.entries.find(({ done }) => !done)?.task;

function show(content, sheet = null) {
  state.sheet = sheet;
  warn("");
  view.replaceChildren(...[content].flat());
  showProgress();
  (view.querySelector("input") ?? view).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showProgress() {
  const tab = (name, title) => {
    const entries = entriesOf(name);
    const count = entries.length && element("small", {}, ` ${countDone(entries)}/${entries.length}`);
    return element("button", { "aria-current": name === state.tab, click: step(() => open(name)) }, title, count);
  };
  const tabs = Object.entries(state.forms).map(([task, { title }]) => tab(task, title));
  if (tabs.length) tabs.push(tab(SETTLE, "Settle"));
  if (tabs.length && mayReadReport()) tabs.push(tab(REPORT, "Report"));
  document.getElementById("tabs").replaceChildren(...tabs);
  raterButton.textContent = state.rater;
  raterButton.hidden = !state.rater;
  view.querySelector("progress")?.setAttribute("value", countDone(entriesOf(state.tab)));
}

function ask(title, explanation, label, attributes, accept) {
  const input = element("input", { required: "", autocapitalize: "none", ...attributes });
  const submit = (event) => {
    event.preventDefault();
    step(accept)(input.value.trim());
  };
  const fields = [element("label", {}, label, input), element("button", { class: "primary" }, "Start")];
  show(card(title, element("p", {}, explanation), element("form", { submit }, fields)));
}

function askForKey() {
  // A header cannot carry other characters.
  const attributes = { type: "password", pattern: " *[!-~]+ *" };
  ask("This study needs a key", "Whoever started it can give you the key.", "Key", attributes, (key) => {
    sessionStorage.setItem("key", key);
    return start();
  });
  if (sessionStorage.getItem("key")) warn("That key was not accepted.");
}

function askForName() {
  const explanation =
    "You will judge questions without knowing which system wrote them. Each answer is saved at once." +
    " Give the same name next time to carry on where you stopped.";
  ask("Who is rating?", explanation, "Your name", { maxlength: 40 }, async (name) => {
    await call("GET", `items?rater=${encodeURIComponent(name)}`);
    sessionStorage.setItem("rater", name);
    // Whoever takes over this tab to rate must not inherit the report.
    sessionStorage.removeItem("report");
    Object.assign(state, { rater: name, disputes: [] });
    await open(null);
  });
}

async function open(tab) {
  if (state.rater) state.entries = await asRater("GET", "items");
  const isKnown = tab in state.forms || tab === SETTLE || (tab === REPORT && mayReadReport());
  state.tab = isKnown || !state.rater ? tab : (unfinishedTask() ?? SETTLE);
  sessionStorage.setItem("tab", state.tab);
  // If the next request fails, the old sheet must not stay under the new tab.
  show([]);
  if (isKnown && tab === REPORT) show(reportView(await call("GET", "report")));
  else if (!state.rater) askForName();
  else if (state.tab === SETTLE) offerSettling();
  else await resume();
}

function offerSettling() {
  const begin = step(async () => {
    state.disputes = await asRater("POST", "disputes", {});
    await resume();
  });
  const explanation =
    "Go through the items that you have finished and on which raters differ, together if you can, and record" +
    " one final answer for each. You will see each other's answers, so these can no longer be changed.";
  show(card("Settle disagreements", element("p", {}, explanation), button("Begin settling", begin, "primary")));
}

// Opens the first unfinished item, or says that there is none.
async function resume() {
  const entries = entriesOf(state.tab);
  const unfinished = entries.findIndex(({ done }) => !done);
  if (unfinished >= 0) return openSheet(unfinished);
  const next = unfinishedTask();
  const title = state.tab === SETTLE ? "Nothing is left to settle" : `${state.forms[state.tab].title} is finished`;
  const actions = [
    entries.length && button("Look back", step(() => openSheet(entries.length - 1))),
    next && button(`Go on to ${state.forms[next].title}`, step(() => open(next)), "primary"),
  ];
  const thanks = element("p", {}, "Thank you. Every answer is saved.");
  show(card(title, thanks, element("div", { class: "actions" }, actions)));
  view.querySelector(".primary")?.focus();
}

async function openSheet(number) {
  const entries = entriesOf(state.tab);
  if (number >= entries.length) return resume();
  const sheet = await asRater("GET", sheetPath(entries[number].id));
  const form = state.forms[sheet.task];
  const isSettling = state.tab === SETTLE;
  const title = `${isSettling ? "Settle: " : ""}${form.title} `;
  const heading = element(
    "div",
    { class: "heading" },
    element("h1", {}, title, element("span", {}, `${number + 1} of ${entries.length}`)),
    element("progress", { max: entries.length, "aria-label": "Items finished" }),
  );
  let instructions = isSettling ? "Raters differ here. Agree on the final answer." : form.instructions;
  if (sheet.locked) instructions = "Settling has begun on this item, so your answers are final.";
  const back = button("← Back", goBack);
  back.disabled = number === 0;
  const status = element("span", { role: "status" });
  const moves = [back, status, button("Skip", skip, "quiet"), button("Next →", goOn, "primary")];
  const content = sheetView(sheet, form, isSettling, (aspect, change) => save(sheet.id, aspect, change));
  show([heading, element("p", { class: "hint" }, instructions), content, element("footer", {}, moves)], sheet);
  showAnswers(view, sheet);
}

function say(message) {
  view.querySelector("[role=status]").textContent = message;
}

const save = step(async (id, aspect, change) => {
  // A click that waited behind a move was meant for an item that is no longer shown.
  if (state.sheet?.id !== id) return;
  say("");
  const answer = change(state.sheet.answers[aspect]);
  state.sheet = await asRater("PUT", sheetPath(id), { aspect, answer }).catch((error) => {
    say("Not saved");
    throw error;
  });
  entriesOf(state.tab)[position()].done = !state.sheet.missing.length;
  warn("");
  say("Saved");
  showAnswers(view, state.sheet);
  showProgress();
});

const goBack = step(() => state.sheet && position() > 0 && openSheet(position() - 1));
const skip = step(() => state.sheet && openSheet(position() + 1));
const goOn = step(async () => {
  if (!state.sheet) return;
  if (!state.sheet.missing.length) return openSheet(position() + 1);
  say(state.sheet.missing[0] === "evidence" ? "Mark the evidence first" : "An answer is missing");
  showMissing(view, state.sheet);
});

document.addEventListener("keydown", (event) => {
  if (!state.sheet || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  // As with radio buttons, Space chooses an option and Enter moves on.
  const enter = event.target.matches("button:not([aria-pressed])") ? null : goOn;
  const move = { arrowleft: goBack, arrowright: goOn, enter }[key];
  const option = view.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (move || option) event.preventDefault();
  move?.();
  option?.click();
});

async function start() {
  state.forms = await call("GET", "forms");
  await open(state.tab);
}

raterButton.addEventListener("click", step(askForName));
step(start)();
