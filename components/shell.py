"""The frame around every page: the sidebar, the header, and the wiring between them."""

import json

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, dcc, html
from flask import g, has_request_context
from flask_login import current_user as signed_in

from components.framework.address import SELECTION, Address
from components.framework.callbacks import ADDRESS, COMMAND, register_callbacks
from components.framework.frames import add_routes
from components.framework.page import SECTIONS, Page, all_pages
from components.framework.parts import Content, part
from components.framework.view import View
from components.header.bar import header
from components.header.builder import builder
from components.server.cache import ResultCache
from components.server.sign_in import SIGN_OUT_URL
from components.theme import COLOUR_VARIABLES, THEME, attributes, icon
from components.widgets.jobs import CANCELLED
from components.widgets.states import empty_state, link_button
from explain_core import Subgroup
from explain_core.errors import InputError
from explain_core.plots import CONFIG, TEMPLATES
from explain_core.text import quoted
from explain_core.workspace import SHARED_USER, Workspace, current_user

_INDEX = """<!DOCTYPE html>
<html lang="en" data-busy>
<head>
{%metas%}<title>Glassboost</title>
<link rel="icon" type="image/svg+xml" href="/assets/logo.svg">
<style>COLOURS</style>
{%css%}
</head>
<body>
{%app_entry%}
<input type="file" id="file-picker" hidden>
<div hidden>{%config%}{%scripts%}{%renderer%}</div>
</body>
</html>"""


def mount(app: Dash, workspace: Workspace, cache: ResultCache) -> None:
    """Put the whole front end on an app."""

    def view_of(address: str) -> View:
        return View(workspace, cache, Address.parse(address))

    app.index_string = _INDEX.replace("COLOURS", COLOUR_VARIABLES)
    app.layout = _shell  # a function, since the sidebar names the user
    add_routes(app.server, view_of, [header, _content])
    all_pages()  # loading the pages declares their callbacks
    register_callbacks(app, view_of)
    app.clientside_callback(
        ClientsideFunction("glassboost", "controlChanged"),
        Input({"control": ALL}, "value"),
        Input({"switch": ALL}, "checked"),
        prevent_initial_call=True,
    )
    app.clientside_callback(ClientsideFunction("glassboost", "obey"), Input(COMMAND, "data"))


def _shell() -> dmc.MantineProvider:
    theme_switch = dmc.ColorSchemeToggle(
        id="theme-switch",
        lightIcon=icon("sun"),
        darkIcon=icon("moon"),
        variant="subtle",
        color="gray",
        size="lg",
        **attributes(aria_label="Switch between light and dark"),
    )
    settings = json.dumps({"templates": TEMPLATES, "config": CONFIG})
    return dmc.MantineProvider(
        [
            html.Div(id="working", **attributes(aria_hidden="true")),
            _sidebar(),
            html.Header([html.Div(id=header.name), theme_switch], className="top"),
            html.Main(html.Div(id=_content.name, className="part"), id="main", tabIndex="-1"),
            builder(),
            dmc.NotificationContainer(id="notices", limit=3),
            dcc.Store(ADDRESS),
            dcc.Store(COMMAND),
            dcc.Store(CANCELLED),
            html.Div(id="chart-settings", hidden=True, **attributes(data_settings=settings)),
        ],
        theme=THEME,
        defaultColorScheme="auto",
    )


def _sidebar() -> html.Nav:
    items: list[Content] = [
        html.A("Skip to the page", href="#main", className="skip"),
        html.A(
            [html.Img(src="/assets/logo.svg", alt=""), "Glassboost"], href="/", className="brand"
        ),
    ]
    for section in SECTIONS:
        if links := [_link(page) for page in all_pages().values() if page.section == section]:
            items += [html.P(section, className="section"), *links]
    if has_request_context() and g.get("is_locked"):
        items.append(_account())
    return html.Nav(items, className="sidebar", **attributes(aria_label="Pages"))


def _account() -> html.Form:
    user = current_user()
    name = "Shared password" if user == SHARED_USER else user.name
    role = "Viewer: can look, not change" if user.role == "viewer" else user.role.capitalize()
    content: list[Content] = [html.Strong(name, title=name), html.Span(role)]
    if signed_in.is_authenticated:  # a sign-in proxy has its own way out
        content.append(html.Button("Sign out", type="submit"))
    return html.Form(content, action=SIGN_OUT_URL, method="POST", className="account")


def _link(page: Page) -> html.A:
    data = attributes(data_page=page.path, data_keeps=" ".join(SELECTION + page.keeps))
    return html.A([icon(page.icon), page.title], href=page.path, hidden=not page.listed, **data)


@part
def _content(view: View) -> Content:
    page = all_pages().get(view.path)
    if page is None:
        advice = "Check the address, or choose a page on the left."
        return [html.H1("Page not found"), empty_state("There is no such page", advice)]
    heading = html.Div([html.H1(page.title), html.P(page.summary)], className="page-heading")
    # The id keeps React from reusing one page's widgets, with their state, on the next.
    body = html.Div(_body(view), id=f"page-{page.path.strip('/')}", className="page")
    return [heading, body]


@part
def _body(view: View) -> Content:
    page = all_pages()[view.path]
    if page.needs != "nothing" and not view.has_model:
        return _no_model(view)
    if page.needs == "rows" and view.has_no_rows:
        return _no_rows(view)
    return page.layout(view)


def _no_model(view: View) -> Content:
    if view.workspace.models.list():
        return empty_state(
            "That model is not here",
            "It may have been deleted. Choose another in the header.",
            link_button("Open the newest model", view.link(**dict.fromkeys(SELECTION))),
        )
    has_data = bool(view.workspace.datasets.list())
    return empty_state(
        "There is no model yet",
        "Choose what to predict and train a model. This page then shows what it learned."
        if has_data
        else "Drop in a file or pick an example, and train a model. It takes about a minute.",
        link_button("Set up a model", "/setup") if has_data else link_button("Add data", "/data"),
        picture="player-play",
    )


def _no_rows(view: View) -> Content:
    known = view.column_names
    title = "No rows are in this subgroup"
    advice = "Widen a range or remove a condition in the header."
    try:
        subgroup = view.subgroup or Subgroup()
        if absent := [each.column for each in subgroup.conditions if each.column not in known]:
            raise InputError(f"This model's data does not have {quoted(absent)}.")
        view.opened.mask(view.part, subgroup)
    except InputError as error:
        title, advice = "The subgroup does not fit this model", str(error)
    remove = link_button("Remove the subgroup", view.link(subgroup=None))
    return empty_state(title, advice, remove, picture="filter")
