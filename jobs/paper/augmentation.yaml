# Section 3.4 of the SkillQG paper, at a scale that two CPU cores finish in about an hour.
kind: augmentation
data_dir: ../../data
labelled: {format: fairytaleqa, path: fairytaleqa, split: train}
validation: {format: fairytaleqa, path: fairytaleqa, split: val, share: 0.05}
test: {format: fairytaleqa, path: fairytaleqa, split: test}

reader:
  base: google-t5/t5-small
  layout: paper
  max_passage_tokens: 160
  lora: {rank: 8, alpha: 16, first_encoder_layer: 5}
  batch_size: 16
  learning_rate: 2.0e-3
  validate_every: 1000

pairs: 800
generators:
  skillqg: {model: paper, passages: 70}
  # `paper` saw all the labels. This one sees only those that its reader has.
  fair:
    share: 0.25
    passages: 70
    recipe:
      base: facebook/bart-base
      layout: paper
      tasks: {ask: 1.0}
      max_passage_tokens: 256
      lora: {rank: 16, alpha: 32, first_encoder_layer: 4}
      validate_every: 1000
  verified: {model: default, verified: true, passages: 210, beams: 2}

arms:
  - {name: 25%, share: 0.25}
  - {name: 25% + SkillQG, share: 0.25, generator: skillqg}
  - {name: 25% + SkillQG trained on 25%, share: 0.25, generator: fair}
  - {name: 25% + verified, share: 0.25, generator: verified}
  - {name: 100%}
