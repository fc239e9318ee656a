// One question's card, and its editor.

import { post } from "./api.js";
import { element, find, fromTemplate, report } from "./dom.js";

// Other answers to these can be just as right.
const OPEN_ENDED = ["create", "evaluate"];
const MOST_WRONG_CHOICES = 5;

/** The passage before, in and after the evidence. Offsets count code points, as Python does. */
export function aroundEvidence(passage, { evidence_start: start, evidence_end: end }) {
  const points = [...passage];
  return [points.slice(0, start), points.slice(start, end), points.slice(end)].map((part) => part.join(""));
}

export function fillCard(card, question, passage) {
  const { skill, status, choices, answer } = question;
  const write = (selector, text) => (find(selector, card).textContent = text);
  Object.assign(card.dataset, { skill, status });
  write(".question", question.question);
  write(".skill", skill);
  write(".grade", `Grade ${question.grade.toFixed(1)}`);
  write(".origin", question.origin ?? "");
  write(".answer .label", OPEN_ENDED.includes(skill) ? "Sample answer" : "Answer");
  write(".answer .text", answer);
  write(".evidence", aroundEvidence(passage, question)[1]);
  find(".answer", card).hidden = Boolean(choices) && !OPEN_ENDED.includes(skill);
  find(".choices", card).hidden = !choices;
  const options = (choices ?? []).map((choice) =>
    Object.assign(element("li", choice), { className: choice === answer ? "right" : "" }),
  );
  find(".choices", card).replaceChildren(...options);
  find("[data-action=keep]", card).ariaPressed = status === "kept";
  find("[data-action=reject]", card).ariaPressed = status === "rejected";
}

/** The answer keeps its place among the choices. A first set of them puts it anywhere. */
function editedChoices(before, answer, lines) {
  const wrong = [...new Set(lines.split("\n").map((line) => line.trim()))].filter((line) => line && line !== answer);
  if (wrong.length > MOST_WRONG_CHOICES) throw new Error(`Give at most ${MOST_WRONG_CHOICES} wrong choices.`);
  const place = before.choices?.indexOf(before.answer) ?? Math.floor(Math.random() * (wrong.length + 1));
  return wrong.length ? wrong.toSpliced(place, 0, answer) : null;
}

export function openEditor(card, question, passage, onSave) {
  const form = fromTemplate("editor");
  const fields = form.elements;
  for (const name of ["question", "answer", "skill"]) fields[name].value = question[name].replace(/\s+/g, " ");
  fields.wrong.value = (question.choices ?? [])
    .filter((choice) => choice !== question.answer)
    .map((choice) => choice.replace(/\s+/g, " "))
    .join("\n");

  function close() {
    form.remove();
    find(".view", card).hidden = false;
    card.focus();
  }

  find("[data-action=cancel]", form).addEventListener("click", close);
  form.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [text, answer] = [fields.question.value.trim(), fields.answer.value.trim()];
    try {
      const choices = editedChoices(question, answer, fields.wrong.value);
      const pair = await post("annotate", { passage, question: text, answer });
      close();
      onSave({ ...pair, choices, skill: fields.skill.value, origin: "edited", status: "kept" });
    } catch (error) {
      report(error);
    }
  });
  find(".view", card).hidden = true;
  card.append(form);
  fields.question.focus();
}
