# The first step of the bundled `default` model. docs/training.md says where the data comes from.
base: facebook/bart-base
layout: encode-once
# Many answers are valid proposals, so that task's gradient is the noisiest.
tasks: {propose: 0.4, ask: 1.0, answer: 0.7}
lora: {rank: 16, alpha: 32, first_encoder_layer: 3}
max_passage_tokens: 384

data_dir: ../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 2.8}
  - {format: squad, path: squad/train/new_wiki_v1.0.json, epochs: 0.5}
  - format: squad
    path: squad/train/du-test-v1.1.json
    epochs: 0.5
    # People rated questions on these paragraphs, so they stay unseen.
    exclude: {path: ratings/lmqg/final_result.csv, column: paragraph_raw}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val, epochs: 0.3}

batch_size: 8
learning_rate: 7.0e-4
warmup_share: 0.04
validate_every: 250
resources: {workers: 2}
