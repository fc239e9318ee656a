# The first step of the bundled `skills` model, which tells what skills a passage can bear.
kind: skill-extractor
base: distilbert/distilbert-base-uncased
max_passage_tokens: 384
lora: {rank: 8, alpha: 16, first_encoder_layer: 4}

data_dir: ../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 0.7}
  # Without expository text, it would offer feelings and predictions for every textbook.
  - {format: squad, path: squad/train/new_wiki_v1.0.json, epochs: 0.1}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val, epochs: 0.3}

batch_size: 8
learning_rate: 1.0e-3
validate_every: 200
