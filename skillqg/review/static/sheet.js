// One item on the screen: the passage, the question or two, and the choices.
import { element } from "./dom.js";

// A row of keys for each aspect, laid out as the options are.
const KEY_ROWS = ["1234567", "qwe", "asd"];

function ratersWith(byRater, test) {
  return Object.keys(byRater).filter((rater) => test(byRater[rater])).join(", ");
}

function sentence(sheet, text, number, toggle) {
  const words = text.trimEnd();
  const space = text.slice(words.length);
  if (toggle) {
    const click = () => toggle(number);
    const keydown = (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      click();
    };
    return [element("span", { role: "checkbox", tabindex: 0, click, keydown }, words), space];
  }
  const raters = ratersWith(sheet.evidence, (marked) => marked.includes(number));
  return [raters ? element("mark", {}, words, element("small", {}, raters)) : words, space];
}

function passage(sheet, toggle) {
  const sentences = sheet.shown.sentences.flatMap((text, number) => sentence(sheet, text, number, toggle));
  return element(
    "section",
    { class: "card passage", "data-aspect": "evidence", tabindex: -1, "aria-labelledby": "passage" },
    element("h2", { id: "passage" }, toggle ? "Passage: mark the evidence" : "Passage"),
    element("p", { dir: "auto" }, sentences),
  );
}

function questions({ sides, knowledge }) {
  const answerLine = (text) => text && element("p", { class: "answer" }, element("b", {}, "Answer "), text);
  const isShared = sides.length > 1 && sides[0].answer === sides[1].answer;
  const side = ({ question, answer }, number) =>
    element(
      "div",
      { class: "card side" },
      element("h2", {}, sides.length > 1 ? `Question ${"AB"[number]}` : "Question"),
      element("p", { class: "question", dir: "auto" }, question),
      !isShared && answerLine(answer),
    );
  return element(
    "section",
    { class: "questions" },
    element("div", { class: "sides" }, sides.map(side)),
    isShared && answerLine(sides[0].answer),
    knowledge &&
      element("div", { class: "card knowledge" }, element("h2", {}, "Knowledge"), element("p", {}, knowledge)),
  );
}

function choices(aspect, keys, votes, choose) {
  const option = ({ value, label, hint }, number) => {
    const raters = ratersWith(votes, (vote) => vote === value);
    return element(
      "button",
      { type: "button", value, "aria-keyshortcuts": keys[number], click: () => choose(aspect.name, value) },
      element("kbd", { "aria-hidden": true }, keys[number]),
      element("b", {}, label),
      hint && element("span", { class: "hint" }, hint),
      raters && element("small", {}, raters),
    );
  };
  return element(
    "fieldset",
    { "data-aspect": aspect.name, tabindex: -1 },
    element("legend", {}, aspect.prompt),
    aspect.hint && element("p", { class: "hint" }, aspect.hint),
    element("div", { class: aspect.options.length > 3 ? "options tall" : "options" }, aspect.options.map(option)),
  );
}

// `answer(aspect, change)` gets a function of the earlier answer, since saves wait their turn.
export function sheetView(sheet, form, isSettling, answer) {
  const toggle = (number) =>
    answer("evidence", (marked = []) =>
      marked.includes(number) ? marked.filter((each) => each !== number) : [...marked, number],
    );
  const choose = (aspect, value) => answer(aspect, () => value);
  const aspects = form.aspects.filter(({ name }) => !isSettling || name in sheet.votes);
  return element(
    "div",
    { class: "sheet" },
    passage(sheet, form.asks_for_evidence && !isSettling && toggle),
    questions(sheet.shown),
    element(
      "section",
      { class: "choices" },
      aspects.map((aspect, row) => choices(aspect, KEY_ROWS[row], sheet.votes[aspect.name] ?? {}, choose)),
    ),
  );
}

// Only what the server has stored is shown as chosen.
export function showAnswers(view, { answers, missing, locked }) {
  view.querySelectorAll("[role=checkbox]").forEach((box, number) => {
    box.setAttribute("aria-checked", answers.evidence?.includes(number) ?? false);
  });
  for (const group of view.querySelectorAll("[data-aspect]")) {
    if (!missing.includes(group.dataset.aspect)) group.classList.remove("missing");
    for (const option of group.querySelectorAll("button")) {
      option.setAttribute("aria-pressed", answers[group.dataset.aspect] === option.value);
      option.disabled = locked;
    }
  }
}

export function showMissing(view, { missing }) {
  const groups = missing.map((aspect) => view.querySelector(`[data-aspect=${aspect}]`));
  for (const group of groups) group.classList.add("missing");
  groups[0].focus();
}
