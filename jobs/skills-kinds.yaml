# The second step of the bundled `skills` model: passages with every kind of question.
extends: skills.yaml
base: null
start_from: ../runs/skills
train:
  - {format: pointers, path: pairs/written-train.jsonl}
validation:
  - {format: pointers, path: pairs/written-validation.jsonl}
