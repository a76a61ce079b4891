"""Export: the report, scored rows, the scorecard and the model's file."""

from dash import html

from components.framework.page import Page
from components.framework.parts import Content
from components.framework.view import View
from components.pages.export.downloads import download_link
from components.pages.export.report_card import report_card
from components.pages.export.scorecard_card import scorecard_cards
from components.pages.export.scoring_card import scoring_card
from components.server.transfers import model_file_url
from components.widgets.layout import card, columns, row, stack


def _layout(view: View) -> Content:
    return [
        report_card(view),
        scoring_card(view),
        columns(*scorecard_cards(view)),
        _model_card(view),
    ]


def _model_card(view: View) -> Content:
    link = download_link("Download the model", model_file_url(view.info.id), "button")
    usage = stack(
        html.P("To score a file of any size from a terminal:", className="quiet"),
        html.Code("glassboost score MODEL DATA --out scored.csv"),
    )
    return card(
        "The model itself",
        row(link),
        usage,
        about="One file for another Glassboost, for Python or for the command line. It holds the "
        "trees, and counts and ranges of the training rows, but no rows.",
    )


page = Page(
    path="/export",
    title="Export",
    summary="Hand the model over: a report, scored rows, a scorecard, or the model itself.",
    icon="file-export",
    section="Decide",
    order=5,
    layout=_layout,
    needs="model",
)
