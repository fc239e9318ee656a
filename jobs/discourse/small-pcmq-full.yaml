# The full mix at the small scale. The rules' questions are about 7% of the rows, as in the paper.
extends: small-pcmq-squad.yaml
train:
  - {format: squad, path: squad/train/new_wiki_v1.0.json, share: 0.4}
  - {format: eli5, path: eli5/lfqa_discourse/validity_annotation.jsonl, share: 0.4}
  - {format: why, path: discourse/gum, without_every: 5, share: 0.25}
