"""Fetching pretrained models and public data sets ahead of their use."""
