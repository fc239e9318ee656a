# Table 3: SQuAD, ELI5, and why-questions about all causal relations.
extends: pcmq-squad.yaml
train:
  - {format: squad, path: squad/train/du-test-v1.1.json, epochs: 3}
  - {format: eli5, path: eli5/lfqa_discourse/validity_annotation.jsonl, epochs: 3}
  - {format: why, path: discourse/gum, without_every: 5, epochs: 3}
