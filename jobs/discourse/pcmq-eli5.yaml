# Table 3: SQuAD and ELI5.
extends: pcmq-squad.yaml
train:
  - {format: squad, path: squad/train/du-test-v1.1.json, epochs: 3}
  - {format: eli5, path: eli5/lfqa_discourse/validity_annotation.jsonl, epochs: 3}
