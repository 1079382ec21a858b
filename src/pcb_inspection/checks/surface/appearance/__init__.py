"""Judge boards whose good examples differ too much for tolerances on pixels: solder, glare, parts that lean."""

from .model import Appearance
from .teaching import teach_appearance

__all__ = ["Appearance", "teach_appearance"]
