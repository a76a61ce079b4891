"""A protected column that the model uses as a feature."""

from explain_core.data.roles import sounds_protected
from explain_core.diagnose.findings.finding import HIGH, MEDIUM, Finding
from explain_core.models.model import Model
from explain_core.text.words import quoted


def protected_features(model: Model) -> list[Finding]:
    """A finding if the model uses a column that was marked as protected, or that is named so."""
    marked = set(model.schema.protected)
    used = [f for f in model.schema.features if f.column in marked or sounds_protected(f.column)]
    tested = {
        int(at) for own in model.ensemble.leaves for at in own.conditions.feature[own.boxes.items]
    }
    used = [feature for feature in used if model.schema.position(feature.name) in tested]
    if not used:
        return []
    is_marked, names = any(one.column in marked for one in used), quoted(f.label for f in used)
    why = "marked as protected" if is_marked else "which the law may protect, to judge by the name"
    return [
        Finding(
            "protected",
            f"The model uses {'a protected' if is_marked else 'what may be a protected'} column",
            f"Predictions depend on {names}, {why}.",
            "If the model decides about people, give such a column the role “protected” under Set "
            "up and train again. Then look under Fairness for features that stand in for it.",
            2 * HIGH if is_marked else MEDIUM,
            tuple(feature.name for feature in used),
        )
    ]
