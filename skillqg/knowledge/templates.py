"""The focus and knowledge templates: Table 6 of the SkillQG paper (Wang et al., 2023)."""

from typing import NamedTuple

from skillqg.skills import Skill

_BLANK, _FOCUS = "<blank>", "<focus>"


class Template(NamedTuple):
    asking: str
    telling: str

    @property
    def is_cloze(self) -> bool:
        """GPT-2 cannot fill a blank in mid-sentence, so the passage's entities do."""
        return not self.asking.endswith(_BLANK)

    @property
    def wants_clause(self) -> bool:
        return self.focus_prompt.endswith((" if", " that"))

    @property
    def focus_prompt(self) -> str:
        return self.asking.removesuffix(_BLANK).strip()

    def knowledge_prompt(self, focus: str) -> str:
        question = self.asking.replace(_BLANK, focus).removesuffix("?")
        opening = self.telling.removesuffix(_BLANK).replace(_FOCUS, focus).strip()
        return f"{question}? {opening[0].upper()}{opening[1:]}"


_PAIRS = {
    Skill.REMEMBER: [
        ("What is the definition of <blank>", "The definition of <focus> is <blank>"),
        ("What are the properties of <blank>", "The properties of <focus> are <blank>"),
        ("How would you describe <blank>", "<focus> is a <blank>"),
    ],
    Skill.UNDERSTAND: [
        ("What is the purpose of <blank>", "The purpose of <focus> is to <blank>"),
        ("What is the main function of <blank>", "The main function of <focus> is <blank>"),
        ("How would you classify the type of <blank>", "The type of <focus> is <blank>"),
        ("What is the difference between <blank>", "The difference between <focus> is <blank>"),
        ("How would you rephrase the meaning of <blank>", "The meaning of <focus> is <blank>"),
    ],
    Skill.ANALYZE: [
        ("How would <blank> feel afterwards?", "<focus> felt <blank>"),
        ("What happened as a result of <blank>", "As a result of <focus>, <blank>"),
        ("What might have caused <blank>", "The cause of <focus> was <blank>"),
        ("Why did <blank> do this?", "<focus> did this because they wanted <blank>"),
    ],
    Skill.CREATE: [
        ("What will <blank> want to do next?", "<focus> want <blank>"),
        ("What will happen to <blank> next?", "<focus> will <blank>"),
        ("What would happen if <blank>", "If <focus>, <blank>"),
        ("What will be the outcome if <blank>", "If <focus>, the output will be <blank>"),
    ],
    Skill.EVALUATE: [
        ("Why do you recommend <blank>", "You recommend <focus> because <blank>"),
        ("Why is it better that <blank>", "It is better that <focus> because <blank>"),
    ],
}
TEMPLATES = {skill: [Template(*pair) for pair in pairs] for skill, pairs in _PAIRS.items()}
