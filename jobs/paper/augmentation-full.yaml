# Section 3.4 of the SkillQG paper at its own scale, on four GPUs. Train full.yaml first.
extends: augmentation.yaml
validation: {format: fairytaleqa, path: fairytaleqa, split: val}
labelled: {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 3}

# FairytaleQA's own baseline (Xu et al., 2022) is a fine-tuned BART.
reader:
  base: facebook/bart-large
  layout: paper
  lora: null
  batch_size: 16
  learning_rate: 1.0e-5
  dropout: 0.1
  resources: {workers: 4, gpu: true}

pairs: 80000
generators:
  skillqg: {model: ../../runs/full, answers_per_passage: 15}
  fair:
    share: 0.25
    answers_per_passage: 15
    recipe:
      base: facebook/bart-base
      layout: paper
      tasks: {ask: 1.0}
      max_passage_tokens: 384
      lora: null
      knowledge: {}
      batch_size: 16
      learning_rate: 6.25e-5
      dropout: 0.1
      resources: {workers: 4, gpu: true}
  verified: {model: default, verified: true, answers_per_passage: 30}

arms:
  - {name: 25%, share: 0.25}
  - {name: 25% + SkillQG, share: 0.25, generator: skillqg}
  - {name: 25% + SkillQG trained on 25%, share: 0.25, generator: fair}
  - {name: 25% + SkillQG aimed, share: 0.25, generator: skillqg, aim_at: 25%}
  - {name: 25% + verified, share: 0.25, generator: verified}
  - {name: 100%}
  - {name: 100% + SkillQG, generator: skillqg}
