# The same mix, with one question in a target. A batch of 32 paragraphs holds about 128.
extends: pcmq-squad.yaml
tasks: {ask-one: 1.0}
batch_size: 32
