"""The operator's page, and reports."""
