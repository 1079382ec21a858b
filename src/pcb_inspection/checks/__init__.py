"""What is asked of a registered board. Each check returns evidence and doubts; only the judge decides."""

from .evidence import Check, Evidence, Findings

__all__ = ["Check", "Evidence", "Findings"]
