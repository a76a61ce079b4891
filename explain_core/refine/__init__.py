"""From a model to one that an expert can sign: fewer effects, bands, and edits by hand."""

from explain_core.models.origins import Action, Edit, Simplified
from explain_core.refine.bands import why_no_bands, with_bands
from explain_core.refine.edits import asked_edit, edit, level_choices
from explain_core.refine.path import SimplificationPath, simplification_path
from explain_core.refine.previews import EditedEffect, score_on
from explain_core.refine.simplifying import simplify

__all__ = [
    "Action",
    "Edit",
    "EditedEffect",
    "SimplificationPath",
    "Simplified",
    "asked_edit",
    "edit",
    "level_choices",
    "score_on",
    "simplification_path",
    "simplify",
    "why_no_bands",
    "with_bands",
]
