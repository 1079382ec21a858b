"""Find the golden board in a capture, at any rotation, and check the fit."""

from .registrar import Registrar, Registration

__all__ = ["Registrar", "Registration"]
