"""English text without models: sentences, words, and where an answer lies."""
