# The bundled `verifier`. Its base has already learned SQuAD 2.0's unanswerable questions.
kind: verifier
base: deepset/tinyroberta-squad2
lora: {rank: 16, alpha: 32}
max_passage_tokens: 192

data_dir: ../data
train:
  - {format: pointers, path: pairs/verdicts-train.jsonl, epochs: 1.5}
  - {format: pointers, path: pairs/judged-train.jsonl, epochs: 0.85}
  - {format: pointers, path: pairs/written-train.jsonl, epochs: 0.12, corrupt: true}
validation:
  - {format: pointers, path: pairs/verdicts-validation.jsonl, epochs: 0.3}

batch_size: 16
learning_rate: 5.0e-4
validate_every: 240
