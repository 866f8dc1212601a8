"""Corpora, the training loop, export and evaluation."""
