"""Measure each part, lead and conductor, and set that against the recipe's limits."""
