// Getting questions from the service: for every passage in turn, or one more on request.

import { post } from "./api.js";
import { state } from "./store.js";

// Enough to keep a small service's cores busy, and to leave the browser connections for clicks.
const AT_ONCE = 4;
const AVOIDED_ANSWERS = 200;

const codePoints = (text) => [...text].length;

async function questionsAbout(source, settings, signal) {
  const { passage: text, doc_id } = source;
  const { questions } = await post("questions", { text, doc_id, ...settings }, signal);
  return questions.map(({ passage, passage_id, doc_id, location, metadata, ...own }) => {
    // A service restarted with another model may cut the passage further.
    const offset = codePoints(text.slice(0, text.indexOf(passage)));
    const [evidence_start, evidence_end] = [own.evidence_start + offset, own.evidence_end + offset];
    return { ...own, evidence_start, evidence_end, status: "open", origin: null };
  });
}

/** Fills in the passages that have no result yet, until `signal` aborts or the service fails. */
export async function writeAll(signal, onResult, onSkip) {
  const { source, work } = state;
  const waiting = [...work.results.keys()].filter((index) => !work.results[index]);
  async function takeTurns() {
    while (waiting.length) {
      const index = waiting.shift();
      const found = await questionsAbout(source.passages[index], work.options, signal).catch((error) => {
        // One passage's fault should not hold up the rest.
        if (![422, 500].includes(error.status)) throw error;
        onSkip(new Error(`Passage ${index + 1}: ${error.message}`));
        return [];
      });
      signal.throwIfAborted();
      work.results[index] = found;
      onResult(index);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, takeTurns));
}

/** A question that the passage has not had, of `skill` if there is one, or else of any chosen. */
export async function another(source, earlier, skill) {
  const { options, maxGrade } = state.work;
  const avoid = earlier.map((each) => each.answer).slice(-AVOIDED_ANSWERS);
  const isNew = (found) => !earlier.some((each) => ["id", "question", "answer"].some((field) => each[field] === found[field]));
  for (const skills of skill ? [[skill], options.skills] : [options.skills]) {
    // A few, since the best may be an earlier one in other words.
    const settings = { ...options, skills, avoid, per_passage: 3, max_grade: maxGrade };
    const fresh = (await questionsAbout(source, settings)).filter(isNew);
    if (fresh.length) return fresh.reduce((best, each) => (each.score > best.score ? each : best));
  }
  throw new Error("No further question passed the checks. Select words in the passage to ask about them.");
}

export async function askAbout({ passage }, answer) {
  const { skills } = state.work.options;
  const asked = await post("ask", { passage, answer, skill: skills.length === 1 ? skills[0] : null });
  if (!asked.question.trim()) throw new Error("The model wrote no question for those words. Try others.");
  const bytes = crypto.getRandomValues(new Uint8Array(10));
  const id = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { ...asked, id, score: 0, choices: null, status: "open", origin: "not checked" };
}
