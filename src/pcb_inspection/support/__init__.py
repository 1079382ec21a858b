"""Plumbing that knows nothing of boards."""
