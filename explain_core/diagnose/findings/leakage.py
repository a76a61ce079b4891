"""Features that give the target away, and that the model leans on."""

import numpy as np

from explain_core.data.leaks import find_leaks
from explain_core.diagnose.findings.finding import Finding
from explain_core.diagnose.findings.outline import Outline
from explain_core.explain.explainer import Explainer
from explain_core.text.words import listed

_SAMPLE_CELLS = 5_000_000
_LEAST_SPREAD = 0.1
_SCORE = 100.0  # nothing else about a model matters until this is settled


def leaks(explainer: Explainer, outlines: list[Outline]) -> list[Finding]:
    """One finding for each leak among the features. The rows must hold the target."""
    schema, spreads = explainer.model.schema, dict.fromkeys(explainer.model.features, 0.0)
    for outline in outlines:
        name = outline.axis.feature.name
        spread = np.sqrt(np.average(outline.values**2, weights=outline.masses))
        spreads[name] = max(spreads[name], float(spread))
    frame = explainer.reference.sample(_SAMPLE_CELLS // len(schema.features)).frame
    columns = dict.fromkeys(feature.column for feature in schema.features)
    findings = []
    for leak in find_leaks(frame, schema.target, columns):
        features = [feature for feature in schema.features if feature.column in leak.columns]
        features.sort(key=lambda feature: -spreads[feature.name])
        if spreads[features[0].name] < _LEAST_SPREAD:
            continue
        alone = len(features) == 1
        labels = listed([feature.label for feature in features])
        findings.append(
            Finding(
                "leak",
                f"{labels} {'gives' if alone else 'give'} {schema.target.label} away",
                f"{leak.reason} The model leans on {'it' if alone else 'them'}, so its accuracy "
                "may not hold in real use.",
                f"If {'it is' if alone else 'they are'} not known at the moment of predicting, "
                f"switch {'it' if alone else 'them'} off and train again.",
                _SCORE + spreads[features[0].name],
                tuple(feature.name for feature in features),
            )
        )
    return findings
