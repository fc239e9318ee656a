# The T5-base settings of Binte et al. (2024), with all of a paragraph's questions in one target.
# The paper's SQuAD 2.0, ELI5 and PDTB 2 files can take the place of the open ones in these recipes.
base: google-t5/t5-base
layout: paper
tasks: {ask-all: 1.0}
max_passage_tokens: 512
lora: null

data_dir: ../../data
train:
  - {format: squad, path: squad/train/du-test-v1.1.json, epochs: 3}
validation:
  - {format: squad, path: squad/dev/dev-v2.0-first-half.json, share: 0.05}

# The paper accumulates 32 batches of 4.
batch_size: 128
learning_rate: 1.0e-4
dropout: 0.1
