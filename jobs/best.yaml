# The bundled `best` model. It only asks, together with the default model.
base: google/flan-t5-base
layout: paper
tasks: {ask: 1.0}
ensemble: true
lora: {rank: 8, alpha: 16, first_encoder_layer: 8}
max_passage_tokens: 384

data_dir: ../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 0.27}
  - {format: pointers, path: pairs/written-train.jsonl, epochs: 0.2}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val, epochs: 0.06}

batch_size: 6
learning_rate: 1.5e-3
warmup_share: 0.03
validate_every: 270
