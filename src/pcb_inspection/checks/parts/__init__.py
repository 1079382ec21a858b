"""Measure each part of a design, and each lead, against the recipe's limits."""
