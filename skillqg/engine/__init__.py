"""Tokens in, tokens out: many sequences over one shared context."""
