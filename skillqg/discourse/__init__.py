"""Causal relations, from treebanks or found in plain text, and why-questions about them."""
