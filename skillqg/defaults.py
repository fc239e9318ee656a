"""Defaults that the library and the command line share. `--help` imports nothing heavier."""

from typing import Final

MODEL = "default"
SKILL_MODEL = "skills"
VERIFIER = "verifier"
# The options that name a model, and the kind of each.
MODEL_ROLES: Final = {
    "model": "generator",
    "skill_model": "skill-extractor",
    "answer_model": "generator",
    "verifier": "verifier",
}
BEAMS = 4
# For the same work, more candidates give `generate` more good pairs than more beams do.
CANDIDATE_BEAMS = 2
PER_PASSAGE = 5
MIN_SCORE = 0.3
KNOWLEDGE_MODEL = "openai-community/gpt2"
KNOWLEDGE_PRESETS = {"paper": {"focuses": 5, "samples": 10}, "quick": {"focuses": 1, "samples": 2}}
