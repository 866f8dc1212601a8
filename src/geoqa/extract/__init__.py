"""Prose to candidate facts."""
