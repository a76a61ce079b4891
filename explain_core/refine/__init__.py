"""From a model to one that an expert can sign: fewer effects, bands, and edits by hand."""

from explain_core.refine.bands import with_bands
from explain_core.refine.edits import edit
from explain_core.refine.path import SimplificationPath, simplification_path
from explain_core.refine.simplifying import simplify

__all__ = ["SimplificationPath", "edit", "simplification_path", "simplify", "with_bands"]
