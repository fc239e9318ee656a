"""Blind human evaluation of generated questions: a study, its page and its report."""
