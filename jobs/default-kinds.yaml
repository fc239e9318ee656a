# The second step of the bundled `default` model: every kind of question.
start_from: ../runs/default
tasks: {propose: 0.5, ask: 1.0, answer: 0.7}
lora: {rank: 16, alpha: 32, first_encoder_layer: 3}
max_passage_tokens: 384

data_dir: ../data
train:
  - {format: pointers, path: pairs/written-train.jsonl, epochs: 1.3}
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 0.1}
  - {format: squad, path: squad/dev/dev-v2.0-first-half.json, epochs: 0.12}
validation:
  - {format: pointers, path: pairs/written-validation.jsonl}

batch_size: 4
learning_rate: 5.0e-4
warmup_share: 0.04
validate_every: 100
resources: {workers: 2}
