"""Defaults that the library and the command line share. `--help` imports nothing heavier."""

MODEL = "default"
SKILL_MODEL = "skills"
BEAMS = 4
PER_PASSAGE = 5
MIN_SCORE = 0.3
KNOWLEDGE_MODEL = "openai-community/gpt2"
KNOWLEDGE_PRESETS = {"paper": {"focuses": 5, "samples": 10}, "quick": {"focuses": 1, "samples": 2}}
