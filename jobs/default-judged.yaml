# The last step of the bundled `default` model: the second step's own pairs, judged and repaired.
extends: default-kinds.yaml
start_from: ../runs/default-kinds
train:
  - {format: pointers, path: pairs/judged-train.jsonl, epochs: 1.2}
  - {format: pointers, path: pairs/written-train.jsonl, epochs: 0.4}
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 0.38}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val, epochs: 0.06}
  - {format: pointers, path: pairs/written-validation.jsonl, epochs: 0.5}
batch_size: 6
learning_rate: 4.0e-4
validate_every: 150
