"""Fills the report's template, and packs everything that it needs into it."""

from base64 import b64encode
from datetime import date
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from explain_core.diagnose.findings.finding import SEVERITY_NAMES
from explain_core.export.report import checks, explanations, facts
from explain_core.export.report.content import Report
from explain_core.plots import (
    ACCENT,
    CONFIG,
    FONT,
    LOWERS,
    RAISES,
    WEIGHTINGS,
    accuracy_figures,
    accuracy_sentence,
    model_sentence,
)
from explain_core.progress import Progress
from explain_core.text.words import counted


def html_of(report: Report, progress: Progress) -> str:
    """The whole report. Every text is escaped, and the page may load nothing."""
    progress("Measuring accuracy", None)
    model, accuracy, target = report.model, report.study.accuracy, report.model.schema.target
    progress("Checking the model", None)
    findings, remarks = explanations.finding_charts(report), explanations.remarks(report)
    checked = checks.checks(report)
    outputs = explanations.outputs(report, remarks, progress)
    progress("Writing the report", None)
    scripts = [
        files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
        files(__package__).joinpath("template/report.js").read_text("utf-8"),
    ]
    reference = model.known_reference()
    trained_on = reference.rows if reference else len(report.explainer.reference)
    environment = Environment(
        loader=PackageLoader(__package__, "template"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"counted": counted, "severities": SEVERITY_NAMES}
    return environment.get_template("report.html").render(
        report=report,
        title=report.title.strip() or (f"A model of {target.label}" if target.name else "A model"),
        today=f"{date.today().day} {date.today():%B %Y}",
        about=model_sentence(model, trained_on),
        accuracy=accuracy,
        accuracy_sentence=accuracy and accuracy_sentence(accuracy),
        figures=accuracy_figures(accuracy) if accuracy else {},
        accuracy_charts=explanations.accuracy_charts(report),
        facts=facts,
        checks=checked,
        notes=[*report.notes, *report.study.notes],
        findings=findings,
        remarks=list(remarks.values()),
        conclusion=report.review.note.strip() if report.review else "",
        outputs=outputs,
        cases=explanations.case_charts(report),
        weighting=WEIGHTINGS[report.explainer.weighting],
        may_group=report.study.rows.link.shape in ("softmax", "other"),
        config=CONFIG,
        theme={"accent": ACCENT, "raises": RAISES, "lowers": LOWERS, "font": Markup(FONT)},
        scripts=[Markup(script) for script in scripts],
        hashes=[b64encode(sha256(script.encode()).digest()).decode() for script in scripts],
    )
