"""The examples, and where each one's rows come from."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explain_core.data.examples.download import PublicFile
from explain_core.data.examples.loans import simulate_loans
from explain_core.data.examples.motor import simulate_motor
from explain_core.errors import InputError
from explain_core.text.words import quoted

if TYPE_CHECKING:
    from explain_core.data.reading import Table


@dataclass(frozen=True)
class Example:
    """An example. `prepare(table.frame, **example.keywords)` is its recommended set-up."""

    name: str
    title: str
    blurb: str
    credit: str
    keywords: dict[str, Any]
    public_file: PublicFile | None = None


_LOAN_UNITS = {
    "Age": "years",
    "Annual income": "€",
    "Debt to income": "%",
    "Loan amount": "€",
    "Term": "months",
}
_MOTOR_UNITS = {
    "Driver age": "years",
    "Power": "kW",
    "Car age": "years",
    "Car value": "€",
    "Claim cost": "€",
    "Exposure": "years",
}
_BIKE_CREDIT = (
    "Hadi Fanaee-T and João Gama, UCI Machine Learning Repository, doi:10.24432/C5W894, CC BY 4.0."
)
_BIKE_NAMES = {
    "mnth": "Month",
    "hr": "Hour",
    "holiday": "Holiday",
    "weekday": "Weekday",
    "workingday": "Working day",
    "weathersit": "Weather",
    "atemp": "Felt temperature",
    "hum": "Humidity",
    "windspeed": "Wind speed",
}
_BIKE_UNITS = {
    "weekday": "0 = Sunday",
    "atemp": "scaled 0 to 1",
    "hum": "scaled 0 to 1",
    "windspeed": "scaled 0 to 1",
}
_TAIWAN_MONTHS = ["September", "August", "July", "June", "May", "April"]
_TAIWAN_DELAYS = dict(zip([f"PAY_{n}" for n in (0, 2, 3, 4, 5, 6)], _TAIWAN_MONTHS, strict=True))
_TAIWAN_AMOUNTS = {
    f"{prefix}{number}": f"{what} in {month}"
    for prefix, what in (("BILL_AMT", "Bill"), ("PAY_AMT", "Paid"))
    for number, month in enumerate(_TAIWAN_MONTHS, start=1)
}

_EXAMPLES = [
    Example(
        name="loans",
        title="Loan defaults (simulated)",
        blurb="Which of 12,000 personal loans default? A made-up loan book with categories, "
        "gaps and one true interaction to find.",
        credit="Simulated by Glassboost. No row describes a real person.",
        keywords={"target": "Defaulted", "positive": "Yes", "units": _LOAN_UNITS},
    ),
    Example(
        name="motor_claims",
        title="Motor claims (simulated)",
        blurb="How often do 20,000 motor policies claim? A made-up book with exposure, dates, "
        "special codes and a protected column.",
        credit="Simulated by Glassboost. No row describes a real person.",
        keywords={
            "target": "Claims",
            "exposure": "Exposure",
            "protected": ["Sex"],
            "units": _MOTOR_UNITS,
        },
    ),
    Example(
        name="bike_sharing_2011",
        title="Bike rentals, 2011",
        blurb="How many bikes are rented in an hour? 8,645 real hours in Washington, D.C., "
        "with the calendar and the weather.",
        credit=f"{_BIKE_CREDIT} As prepared for the ISLP package by Gareth James, Daniela Witten, "
        "Trevor Hastie, Robert Tibshirani and Jonathan Taylor.",
        keywords={
            "target": "bikers",
            "categorical": ["mnth", "hr", "holiday", "workingday"],
            "inactive": ["season", "day", "temp", "casual", "registered"],
            "scale": {"bikers": "log1p"},
            "display_names": {**_BIKE_NAMES, "bikers": "Rentals"},
            "units": _BIKE_UNITS,
        },
    ),
    Example(
        name="bike_sharing",
        title="Bike rentals, 2011 and 2012",
        blurb="The full two years of hourly rentals in Washington, D.C.: 17,379 hours, "
        "and a well-known test of interpretable models.",
        credit=_BIKE_CREDIT,
        keywords={
            "target": "cnt",
            "categorical": ["mnth", "hr", "holiday", "workingday"],
            "inactive": ["instant", "dteday", "yr", "season", "temp", "casual", "registered"],
            "scale": {"cnt": "log1p"},
            "display_names": {**_BIKE_NAMES, "cnt": "Rentals"},
            "units": {**_BIKE_UNITS, "weathersit": "1 = clear, 4 = heavy rain or snow"},
        },
        public_file=PublicFile(
            local_name="bike_sharing_hour.csv",
            url="https://archive.ics.uci.edu/static/public/275/bike+sharing+dataset.zip",
            member="hour.csv",
            shape=(17_379, 17),
            totals={"cnt": 3_292_679},
        ),
    ),
    Example(
        name="taiwan_credit",
        title="Credit card defaults, Taiwan",
        blurb="Who will miss next month's payment? 30,000 real card holders in 2005, "
        "with six months of bills and payments.",
        credit="I-Cheng Yeh and Che-hui Lien, UCI Machine Learning Repository, "
        "doi:10.24432/C55S3H, CC BY 4.0.",
        keywords={
            "target": "default payment next month",
            "categorical": ["SEX", "EDUCATION", "MARRIAGE"],
            "display_names": {
                "default payment next month": "Default",
                "LIMIT_BAL": "Credit limit",
                "SEX": "Sex",
                "EDUCATION": "Education",
                "MARRIAGE": "Marital status",
                "AGE": "Age",
                **{name: f"Delay in {month}" for name, month in _TAIWAN_DELAYS.items()},
                **_TAIWAN_AMOUNTS,
            },
            "units": {
                "AGE": "years",
                **dict.fromkeys(_TAIWAN_DELAYS, "months"),
                **dict.fromkeys(["LIMIT_BAL", *_TAIWAN_AMOUNTS], "NT$"),
            },
        },
        public_file=PublicFile(
            local_name="taiwan_credit.csv",
            url="https://archive.ics.uci.edu/static/public/350/default+of+credit+card+clients.zip",
            member="default of credit card clients.xls",
            shape=(30_000, 25),
            totals={"default payment next month": 6_636, "LIMIT_BAL": 5_024_529_680},
        ),
    ),
]
EXAMPLES = {example.name: example for example in _EXAMPLES}


def example_named(name: str) -> Example:
    """The example with this name."""
    if name not in EXAMPLES:
        raise InputError(f"There is no example named '{name}'. Choose from {quoted(EXAMPLES)}.")
    return EXAMPLES[name]


def needs_download(name: str, folder: Path | None = None) -> bool:
    """Whether `load_example` would have to use the network."""
    public_file = example_named(name).public_file
    return public_file is not None and not public_file.is_at_hand(folder)


def load_example(name: str, folder: Path | None = None) -> Table:
    """An example's table: "loans", "motor_claims" or "bike_sharing_2011", which need no network.

    "bike_sharing" and "taiwan_credit" are read from the folder `GLASSBOOST_DATA_DIR` if they are
    there. Otherwise they are downloaded once, checked, and kept in `folder`, by default the user's
    cache.
    """
    from explain_core.data.reading import ReadOptions, Table, read_table

    example = example_named(name)
    if example.public_file:
        return example.public_file.read(folder)
    if name == "bike_sharing_2011":
        return read_table(Path(__file__).with_name("Bikeshare.csv"))
    return Table(
        frame=simulate_loans() if name == "loans" else simulate_motor(),
        notes=[example.credit],
        units=dict(example.keywords["units"]),
        options=ReadOptions(),
        sheets=[],
    )
