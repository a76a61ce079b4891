"""Drivers: how many points, or how much money, each feature typically moves a prediction."""

import pandas as pd

from explain_core.explain.results import Drivers
from explain_core.explain.wording import Reading
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.rankings import TOP, labelled_bars, names_above, term_label, term_link
from explain_core.plots.sentences import NO_VARIATION
from explain_core.plots.style import ACCENT, Spec, literal, notice, wrapped
from explain_core.text.words import listed


class DriversChart(Chart[Drivers], draws=Drivers):
    """A bar for each of the features that move predictions most."""

    def figure(self) -> Spec:
        drivers = self.result
        if not drivers.sizes.any():
            return notice("No feature moves these rows’ predictions.")
        terms = drivers.terms[: self.top or TOP]
        sizes = drivers.sizes[: len(terms)].tolist()
        bars = labelled_bars(
            sizes,
            [literal(f"± {text}") for text in driver_sizes(drivers)[: len(terms)]],
            [literal(term.label, 90) for term in terms],
        )
        bars["marker"] = {"color": ACCENT, "cornerradius": 3}
        bars["customdata"] = [term_link(term) for term in terms]
        title = "Typical move, up or down"
        if len(terms) < len(drivers.terms):
            title += f": top {len(terms)} of {len(drivers.terms):,}"
        room = 1.6 if self.narrow else 1.4  # for the text at the end of the longest bar
        scale = {
            "title": {"text": wrapped(title, 50)},
            "range": [0, room * sizes[0]],
            "fixedrange": True,
        }
        return names_above(
            bars, [term_label(each, 42 if self.narrow else 56) for each in terms], scale
        )

    def sentence(self) -> str:
        drivers = self.result
        if not drivers.sizes.any():
            return NO_VARIATION
        texts, noun = driver_sizes(drivers), Reading(drivers.measure).noun
        others = zip(drivers.terms[1:3], texts[1:], drivers.sizes[1:], strict=False)
        rest = listed([f"{term.label} ({text})" for term, text, size in others if size])
        return (
            f"{drivers.terms[0].label} moves the predicted {noun} most: up or down by {texts[0]} "
            f"on average{f', followed by {rest}' if rest else ''}."
        )

    def help(self) -> Help:
        grouped = " Like reference rows are grouped, which can put a size about 1% off."
        return Help(
            "Each prediction is the average prediction, plus or minus something for each feature, "
            "as Single case shows. A bar is the average size of that step over these rows, "
            "whichever way it goes. A feature that matters much for a few rows has a short bar.",
            "The weighted mean of |φⱼ|, where φⱼ is feature j’s contribution on the response "
            "scale, measured against the reference rows." + grouped * (not self.result.exact),
        )

    def table(self) -> pd.DataFrame:
        table, reading = self.result.table, Reading(self.result.measure, change=True)
        return table.assign(size=reading.as_read(table["size"]), unit=f"{reading.unit}, mean size")


def driver_sizes(drivers: Drivers) -> list[str]:
    """Each size as text, with no finer digits than the largest needs."""
    reading = Reading(drivers.measure, change=True, step=drivers.sizes.max(initial=0) / 100)
    return [reading.size(size) for size in drivers.sizes.tolist()]
