# The same mix, with one question in a target.
extends: small-pcmq-full.yaml
tasks: {ask-one: 1.0}
