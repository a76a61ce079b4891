"""Parts: the pieces of a page that redraw by themselves when what they read has changed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from dash import html

from components.framework.view import NotOnOffer, Trace, View
from components.widgets.layout import card
from components.widgets.states import note, problem
from explain_core.errors import message_for

Content = Any  # whatever Dash takes as `children`
PARTS: dict[str, "LivePart"] = {}


class LivePart:
    """A function of the view, which is also an error boundary. Call it once in a layout."""

    def __init__(self, draw: Callable[[View], Content]) -> None:
        self._draw = draw
        module = str(draw.__module__).removesuffix(".page").rpartition(".")[2]
        self.name = f"part-{module}-{draw.__name__.strip('_')}".replace("_", "-")
        PARTS[self.name] = self

    def __call__(self, view: View, class_name: str = "") -> html.Div:
        """The part, drawn, in the box that later redraws fill."""
        trace = Trace(self.name)
        view.trace.children.append(trace)
        content = self.draw(replace(view, trace=trace))
        return html.Div(content, id=self.name, className=f"part {class_name}".strip())

    def later(self, view: View, title: str, *, slow: bool = True) -> html.Div:
        """The place of a `slow` part, which the browser asks for once it has drawn the rest."""
        if not slow:
            return self(view)
        view.trace.children.append(Trace(self.name, stale=True))
        view.refresh(self)
        waiting = card(title, html.P("Going through the rows…", className="quiet", role="status"))
        return html.Div(waiting, id=self.name, className="part")

    def draw(self, view: View) -> Content:
        """The content, or else what went wrong. A part that failed is tried again next time."""
        try:
            return self._draw(view)
        except Exception as error:
            view.trace.children.clear()
            view.trace.stale = True
            if isinstance(error, NotOnOffer):
                clear = html.A("Clear this choice", href=view.link(**{error.key: None}))
                return note(f"{error} ", clear, tone="problem")
            return problem(message_for(error))


def part(draw: Callable[[View], Content]) -> LivePart:
    """Make a function of the view into a part."""
    return LivePart(draw)


def redraw(view: View, traces: list[Trace]) -> Iterator[tuple[str, Content]]:
    """The new content of each outermost part that is out of date. Updates `traces` to match."""
    for position, trace in enumerate(traces):
        if trace.name not in PARTS:
            continue
        if trace.stale or any(view.current(key) != seen for key, seen in trace.reads.items()):
            traces[position] = Trace(trace.name)
            yield trace.name, PARTS[trace.name].draw(replace(view, trace=traces[position]))
        else:
            yield from redraw(view, trace.children)
