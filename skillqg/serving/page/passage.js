// A passage beside its questions, and all that a user can do to them.

import { aroundEvidence, fillCard, openEditor } from "./cards.js";
import { counted, element, find, fromTemplate, notify, report } from "./dom.js";
import { isShown, state } from "./store.js";
import { another, askAbout } from "./writing.js";

const SHORTCUTS = { k: "keep", r: "reject", e: "edit", a: "another" };
const STEPS = { ArrowDown: 1, ArrowUp: -1 };
let highlighted = null;

function neighbour(card, step) {
  const cards = [...document.querySelectorAll(".card")].filter((each) => each === card || !each.hidden);
  return cards[cards.indexOf(card) + step];
}

export class PassageView {
  #cards = new Map();
  #isAsking = false;
  #isWaiting = false;

  constructor(index, onChange) {
    Object.assign(this, { index, onChange, source: state.source.passages[index], work: state.work });
    this.element = fromTemplate("passage");
    this.text = find(".passage", this.element);
    this.text.textContent = this.source.passage;
    this.words = find(".ask input", this.element);
    find("h2", this.element).textContent = [`Passage ${index + 1}`, this.source.location].filter(Boolean).join(" · ");
    find(".more", this.element).addEventListener("click", () => this.#add(() => another(this.source, this.questions)));
    find(".ask", this.element).addEventListener("submit", (event) => {
      event.preventDefault();
      const answer = this.words.value.trim();
      if (answer) this.#add(() => this.#askAbout(answer));
    });
  }

  get questions() {
    return this.work.results[this.index];
  }

  /** Cards are updated in place, so that focus and an open editor stay as they are. */
  render(isWriting = this.#isWaiting) {
    const questions = this.questions ?? [];
    this.#isWaiting = isWriting && !this.questions;
    questions.forEach((question, place) => {
      if (!this.#cards.has(question)) {
        this.#cards.set(question, this.#newCard(question));
        const list = find(".cards", this.element);
        list.insertBefore(this.#cards.get(question), list.children[place] ?? null);
      }
      const card = this.#cards.get(question);
      fillCard(card, question, this.source.passage);
      card.hidden = !isShown(question);
      if (card.hidden && card.ariaCurrent) this.#highlight(null);
    });
    this.element.ariaBusy = this.#isWaiting || this.#isAsking;
    find(".note", this.element).textContent = this.#note();
    find(".more", this.element).hidden = find(".ask button", this.element).disabled = !this.questions;
  }

  async #askAbout(answer) {
    const question = await askAbout(this.source, answer);
    this.words.value = "";
    return question;
  }

  #note() {
    if (this.#isWaiting || this.#isAsking) return "Writing…";
    if (!this.questions) return "Paused.";
    if (!this.questions.length) return "No question about this passage passed the checks.";
    const hidden = this.questions.filter((each) => !isShown(each)).length;
    return hidden ? `${counted(hidden, "question")} hidden by the filters.` : "";
  }

  #newCard(question) {
    const card = fromTemplate("card");
    // On a phone, highlighting moves the buttons, so a press waits until it has become a click.
    let isPressed = false;
    card.addEventListener("mousedown", () => (isPressed = true));
    card.addEventListener("focusin", () => {
      if (!isPressed) this.#highlight(question);
    });
    for (const name of ["mouseup", "mouseleave"]) card.addEventListener(name, () => (isPressed = false));
    card.addEventListener("click", ({ target }) => {
      this.#highlight(question);
      this.#act(target.closest(".view [data-action]")?.dataset.action, question);
    });
    card.addEventListener("keydown", (event) => {
      if (event.target.closest(".editor") || event.ctrlKey || event.metaKey || event.altKey) return;
      const [step, action] = [STEPS[event.key], SHORTCUTS[event.key.toLowerCase()]];
      if (step || action) event.preventDefault();
      if (step) neighbour(card, step)?.focus();
      // A key that is held down would run through every question that the focus passes to.
      else if (!event.repeat) this.#act(action, question);
    });
    return card;
  }

  #act(action, question) {
    const card = this.#cards.get(question);
    const toggle = (status) => this.#change(question, { status: question.status === status ? "open" : status });
    if (action === "keep") toggle("kept");
    if (action === "reject") toggle("rejected");
    if (action === "edit" && !find(".editor", card)) {
      openEditor(card, question, this.source.passage, (edits) => this.#change(question, edits));
    }
    if (action === "another") this.#add(() => another(this.source, this.questions, question.skill), question);
  }

  #change(question, changes) {
    const card = this.#cards.get(question);
    const hadFocus = card.contains(document.activeElement);
    Object.assign(question, changes);
    this.render();
    if (hadFocus && card.hidden) (neighbour(card, 1) ?? neighbour(card, -1) ?? find(".more", this.element)).focus();
    else if (card.ariaCurrent) this.#highlight(question);
    this.onChange();
  }

  /** `replaced` is rejected only once there is a question to take its place. */
  async #add(write, replaced) {
    if (this.#isAsking) return;
    const focused = document.activeElement;
    this.#isAsking = true;
    notify(null);
    this.render();
    const question = await write().catch(report);
    this.#isAsking = false;
    if (question) {
      if (replaced) replaced.status = "rejected";
      this.questions.splice(replaced ? this.questions.indexOf(replaced) + 1 : this.questions.length, 0, question);
      this.onChange();
    }
    const hasMovedOn = document.activeElement !== focused;
    this.render();
    if (question && !hasMovedOn) this.#cards.get(question).focus();
  }

  #highlight(question) {
    if (highlighted !== this) highlighted?.#clear();
    this.#clear();
    if (!question) return;
    highlighted = this;
    this.#cards.get(question).ariaCurrent = true;
    const [before, evidence, after] = aroundEvidence(this.source.passage, question);
    const at = evidence.indexOf(question.answer);
    const quoted = [evidence.slice(0, at), element("mark", question.answer), evidence.slice(at + question.answer.length)];
    const mark = element("mark", ...(at < 0 ? [evidence] : quoted));
    this.text.replaceChildren(before, mark, after);
    // A passage taller than the window scrolls within its own box.
    this.text.scrollTop += mark.getBoundingClientRect().top - this.text.getBoundingClientRect().top - this.text.clientHeight / 3;
  }

  #clear() {
    for (const card of this.#cards.values()) card.ariaCurrent = null;
    this.text.textContent = this.source.passage;
  }
}

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const [first, last] = [selection.anchorNode, selection.focusNode].map((node) => node?.parentElement?.closest(".passage"));
  const words = selection.toString().replace(/\s+/g, " ").trim();
  if (!words || !first || first !== last) return;
  const field = find(".ask input", first.parentElement);
  field.value = words.slice(0, field.maxLength).toWellFormed();
});
