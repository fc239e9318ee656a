// The user's work. It lives in this browser, and the service keeps none of it.

import { notify } from "./dom.js";

const PREFIX = "skillqg.1.";

function load(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

// Saved apart, so that a click on a question does not write a whole book again.
export const state = {
  // The form: {text, skills, per_passage, choices, max_grade}.
  draft: null,
  // {title, leftOut, passages}
  source: null,
  // {options, isPaused, show, maxGrade, results}. `results[i]` is passage i's questions, or null.
  // A question is a record without its passage's fields, plus `status` and `origin`.
  work: null,
};

function restore() {
  for (const name of Object.keys(state)) state[name] = load(name);
  if (!state.source || state.source.passages?.length !== state.work?.results?.length) {
    state.source = state.work = null;
  }
}
restore();

export function save(...names) {
  try {
    // Emptied first, so that a failure cannot leave one text with another's questions.
    if (names.length > 1) for (const name of names) localStorage.removeItem(PREFIX + name);
    for (const name of names) localStorage.setItem(PREFIX + name, JSON.stringify(state[name]));
  } catch {
    notify("This browser cannot store your work, so a reload would lose it. Export what you want to keep.");
  }
}

/** Another tab's changes replace ours, so that neither overwrites the other. */
export function onChangeElsewhere(listener) {
  addEventListener("storage", ({ key }) => {
    if (key !== `${PREFIX}work`) return;
    restore();
    listener();
  });
}

export const allQuestions = () => state.work?.results.flatMap((found) => found ?? []) ?? [];

export function isShown({ status, grade }) {
  const { show, maxGrade } = state.work;
  const hasStatus = show === "active" ? status !== "rejected" : status === show;
  return hasStatus && (maxGrade === null || grade <= maxGrade);
}

export function keptRecords() {
  return state.source.passages.flatMap((passage, index) =>
    (state.work.results[index] ?? [])
      .filter((question) => question.status === "kept")
      .map(({ status, origin, ...fields }) => ({ ...passage, ...fields })),
  );
}
