"""Numbers, plurals and lists, as a reader sees them."""

from explain_core.text.numbers import number, number_text, percent, percents, short_percent
from explain_core.text.words import (
    calendar_names,
    capitalised,
    counted,
    listed,
    quoted,
    uncapitalised,
)

__all__ = [
    "calendar_names",
    "capitalised",
    "counted",
    "listed",
    "number",
    "number_text",
    "percent",
    "percents",
    "quoted",
    "short_percent",
    "uncapitalised",
]
