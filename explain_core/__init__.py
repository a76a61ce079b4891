"""Glassboost: exact explanations of boosted trees.

Each public name is imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explain_core.data.examples import load_example as load_example
    from explain_core.data.levels import Level as Level
    from explain_core.data.preparation import Dataset as Dataset
    from explain_core.data.preparation import prepare as prepare
    from explain_core.data.reading import read_table as read_table
    from explain_core.data.schema import Feature as Feature
    from explain_core.data.subgroups import Condition as Condition
    from explain_core.data.subgroups import Subgroup as Subgroup
    from explain_core.diagnose.comparison import compare as compare
    from explain_core.diagnose.cutoffs import cutoffs as cutoffs
    from explain_core.diagnose.fairness import fairness as fairness
    from explain_core.diagnose.findings import check_direction as check_direction
    from explain_core.diagnose.findings import check_model as check_model
    from explain_core.diagnose.fit import double_lift as double_lift
    from explain_core.diagnose.fit import fit_by as fit_by
    from explain_core.diagnose.fit import lift as lift
    from explain_core.diagnose.intervals import coverage as coverage
    from explain_core.diagnose.intervals import intervals as intervals
    from explain_core.diagnose.intervals import with_intervals as with_intervals
    from explain_core.diagnose.performance import over_time as over_time
    from explain_core.diagnose.review import check_study as check_study
    from explain_core.diagnose.robustness import robustness as robustness
    from explain_core.diagnose.segments import weak_segments as weak_segments
    from explain_core.diagnose.stability import stability as stability
    from explain_core.errors import InputError as InputError
    from explain_core.explain.axis import Axis as Axis
    from explain_core.explain.explainer import Explainer as Explainer
    from explain_core.explain.measure import Measure as Measure
    from explain_core.explain.measure import Scale as Scale
    from explain_core.explain.results import AccumulatedEffect as AccumulatedEffect
    from explain_core.explain.results import By as By
    from explain_core.explain.results import Case as Case
    from explain_core.explain.results import Drivers as Drivers
    from explain_core.explain.results import Effect as Effect
    from explain_core.explain.results import Importance as Importance
    from explain_core.explain.results import LevelImportance as LevelImportance
    from explain_core.explain.results import PartialDependence as PartialDependence
    from explain_core.explain.results import Segments as Segments
    from explain_core.explain.results import Standouts as Standouts
    from explain_core.explain.results import Weighting as Weighting
    from explain_core.explain.rows import Rows as Rows
    from explain_core.explain.study import Part as Part
    from explain_core.explain.study import Study as Study
    from explain_core.export.action_list import action_list as action_list
    from explain_core.export.action_list import write_action_list as write_action_list
    from explain_core.export.report import write_report as write_report
    from explain_core.export.scorecard import scorecard_sql as scorecard_sql
    from explain_core.export.scorecard import scorecard_table as scorecard_table
    from explain_core.export.scorecard import write_scorecard as write_scorecard
    from explain_core.export.scoring import score as score
    from explain_core.export.scoring import score_file as score_file
    from explain_core.models.accuracy import accuracy as accuracy
    from explain_core.models.adoption import adopt as adopt
    from explain_core.models.adoption import import_model as import_model
    from explain_core.models.backtest import backtest as backtest
    from explain_core.models.model import Model as Model
    from explain_core.models.operating import Cutoff as Cutoff
    from explain_core.models.saving import load_model as load_model
    from explain_core.models.training import train as train
    from explain_core.plots import Overlay as Overlay
    from explain_core.plots import describe as describe
    from explain_core.plots import plot as plot
    from explain_core.refine import edit as edit
    from explain_core.refine import simplification_path as simplification_path
    from explain_core.refine import simplify as simplify
    from explain_core.refine import with_bands as with_bands
    from explain_core.workspace.sharing import add_to_workspace as add_to_workspace

_HOMES = {
    "AccumulatedEffect": "explain.results",
    "Axis": "explain.axis",
    "By": "explain.results",
    "Case": "explain.results",
    "Condition": "data.subgroups",
    "Cutoff": "models.operating",
    "Dataset": "data.preparation",
    "Drivers": "explain.results",
    "Effect": "explain.results",
    "Explainer": "explain.explainer",
    "Feature": "data.schema",
    "Importance": "explain.results",
    "InputError": "errors",
    "Level": "data.levels",
    "LevelImportance": "explain.results",
    "Measure": "explain.measure",
    "Model": "models.model",
    "Overlay": "plots",
    "Part": "explain.study",
    "PartialDependence": "explain.results",
    "Rows": "explain.rows",
    "Scale": "explain.measure",
    "Segments": "explain.results",
    "Standouts": "explain.results",
    "Study": "explain.study",
    "Subgroup": "data.subgroups",
    "Weighting": "explain.results",
    "accuracy": "models.accuracy",
    "action_list": "export.action_list",
    "add_to_workspace": "workspace.sharing",
    "adopt": "models.adoption",
    "backtest": "models.backtest",
    "check_direction": "diagnose.findings",
    "check_model": "diagnose.findings",
    "check_study": "diagnose.review",
    "compare": "diagnose.comparison",
    "coverage": "diagnose.intervals",
    "cutoffs": "diagnose.cutoffs",
    "describe": "plots",
    "double_lift": "diagnose.fit",
    "edit": "refine",
    "fairness": "diagnose.fairness",
    "fit_by": "diagnose.fit",
    "import_model": "models.adoption",
    "intervals": "diagnose.intervals",
    "lift": "diagnose.fit",
    "load_example": "data.examples",
    "load_model": "models.saving",
    "over_time": "diagnose.performance",
    "plot": "plots",
    "prepare": "data.preparation",
    "read_table": "data.reading",
    "robustness": "diagnose.robustness",
    "score": "export.scoring",
    "score_file": "export.scoring",
    "scorecard_sql": "export.scorecard",
    "scorecard_table": "export.scorecard",
    "simplification_path": "refine",
    "simplify": "refine",
    "stability": "diagnose.stability",
    "train": "models.training",
    "weak_segments": "diagnose.segments",
    "with_bands": "refine",
    "with_intervals": "diagnose.intervals",
    "write_action_list": "export.action_list",
    "write_report": "export.report",
    "write_scorecard": "export.scorecard",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'explain_core' has no attribute '{name}'")
    return getattr(import_module(f"explain_core.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
