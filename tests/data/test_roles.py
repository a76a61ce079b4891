"""Exposure, weights, protected columns, kept rows, special codes and related columns."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from explain_core.data.guesses import guess_column
from explain_core.data.preparation import prepare
from explain_core.data.reading import read_table
from explain_core.data.special import guess_special
from explain_core.data.subgroups import Condition, Subgroup
from explain_core.errors import InputError

ROWS = 3000
RANDOM = np.random.default_rng(0)


def policies(**columns):
    random = np.random.default_rng(1)
    age, years = random.integers(18, 80, ROWS), random.uniform(0.05, 1, ROWS)
    claims = random.poisson(years * np.where(age < 30, 0.8, 0.3))
    frame = pd.DataFrame({"age": age, "sex": random.choice(["F", "M"], ROWS), "years": years})
    cost = (claims * random.gamma(2, 500, ROWS)).round(2)
    return frame.assign(value=random.lognormal(size=ROWS), cost=cost, claims=claims).assign(
        **columns
    )


@pytest.mark.parametrize("name", ["Exposure", "years", "policy_years"])
def test_a_count_gets_its_exposure_and_loses_the_other_outcomes(name):
    data = prepare(
        policies(any=lambda rows: rows.claims > 0).rename(columns={"years": name}), "claims"
    )
    assert (data.schema.exposure, data.features) == (name, ["age", "sex", "value"])
    assert any("rate" in note for note in data.notes)


def test_an_exposure_is_not_guessed_by_its_name_alone_and_can_be_withdrawn():
    unrelated = policies(years=lambda rows: rows.years.sample(frac=1, random_state=0).to_numpy())
    assert prepare(unrelated, "claims").schema.exposure is None
    assert (
        prepare(unrelated.rename(columns={"years": "exposure"}), "claims").schema.exposure is None
    )
    as_feature = prepare(policies(), "claims", active=["years"])
    assert as_feature.schema.exposure is None and "years" in as_feature.features
    assert prepare(policies(), "claims", inactive=["years"]).schema.exposure is None


def test_a_count_of_at_most_two_is_still_a_rate():
    frame = policies(claims=lambda rows: rows.claims.clip(0, 2))
    assert prepare(frame, "claims").schema.target.task == "regression"
    assert (
        prepare(frame.assign(claims=frame.claims > 0), "claims", exposure="years").setup.task
        == "regression"
    )


def test_severity_is_fitted_on_the_rows_with_a_claim():
    frame = policies()
    kept = prepare(frame, "cost", exposure="claims", keep=Subgroup([Condition("claims", low=1)]))
    assert kept.frame.index.tolist() == frame.index[frame.claims > 0].tolist()
    assert kept.schema.outcomes(kept.frame) == pytest.approx(kept.frame.cost / kept.frame.claims)
    assert prepare(frame, "cost", exposure="claims").frame.equals(kept.frame)


@pytest.mark.parametrize("narrowed_by", ["claims", "cost", "blanks"])
def test_severity_is_per_claim_and_knows_nothing_of_the_claims(narrowed_by):
    frame = policies(paid=lambda rows: rows.cost * np.random.default_rng(2).random(ROWS))
    frame = frame.rename(columns={"years": "exposure"})
    if narrowed_by == "blanks":
        data = prepare(frame.assign(cost=frame.cost.where(frame.claims > 0)), "cost")
    else:
        data = prepare(frame, "cost", keep=Subgroup([Condition(narrowed_by, low=1)]))
    assert (data.schema.exposure, data.features) == ("claims", ["age", "sex", "value"])


def test_rows_kept_by_a_feature_still_give_a_loss_per_year():
    frame = policies().rename(columns={"years": "exposure"})
    data = prepare(frame, "cost", keep=Subgroup([Condition("age", low=25)]))
    assert (data.schema.exposure, data.features) == ("exposure", ["age", "sex", "value"])


def test_every_new_choice_survives_json_and_makes_the_same_data_set():
    frame = policies(
        day=np.arange(ROWS) // 10, w=RANDOM.random(ROWS), score=np.resize([-9, *range(40)], ROWS)
    )
    keep = Subgroup([Condition("age", high=70), Condition("sex", levels=["F", "M"])])
    data = prepare(frame, "claims", weight="w", time="day", protected="sex", keep=keep)
    assert data.setup.special == {"score": (-9.0,)}
    assert data.features == ["age", "value", "score"]
    again = prepare(frame, **json.loads(json.dumps(asdict(data.setup))))
    assert (again.setup, again.schema, again.notes) == (data.setup, data.schema, data.notes)
    assert again.test_positions.tolist() == data.test_positions.tolist()


def test_a_protected_column_and_its_twin_stay_out_of_the_model_and_with_the_rows():
    frame = policies(female=lambda rows: (rows.sex == "F") * 1)
    for protected in ("sex", "female"):
        data = prepare(frame, "claims", protected=[protected])
        assert data.features == ["age", "value"]
        assert data.schema.protected == (protected,) and protected in data.test


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        ({"w": -1.0}, {"weight": "w"}, "negative in 3,000 rows"),
        ({"w": np.r_[np.nan, np.ones(ROWS - 1)]}, {"weight": "w"}, "missing or infinite in 1 row"),
        ({"w": 0}, {"weight": "w"}, "zero in every row"),
        ({"w": 0}, {"exposure": "w"}, "zero in every row"),
        ({"w": lambda rows: 1.0 * (rows.claims < 2)}, {"exposure": "w"}, "gives no rate"),
        ({}, {"weight": "sex"}, "must hold numbers"),
        ({}, {"weight": np.ones(ROWS)}, "the name of one column"),
        ({}, {"weight": "years", "exposure": "years"}, "weighs the rows already"),
        ({}, {"exposure": "years", "task": "multiclass"}, "predicts a rate"),
        ({}, {"exposure": "years", "scale": {"claims": "log1p"}}, "Leave it unscaled"),
        ({}, {"keep": Subgroup([Condition("age", low=200)])}, "No row is left"),
        ({}, {"keep": "age > 3"}, "with a subgroup"),
        ({}, {"special": {"sex": [1]}}, "is a category"),
        ({}, {"special": {"age": ["none"]}}, "must be numbers"),
        ({}, {"special": {"claims": [9]}}, "cannot have special codes"),
    ],
)
def test_bad_roles_are_refused_with_their_cause(columns, keywords, message):
    with pytest.raises(InputError, match=message):
        prepare(policies(**columns), "claims", **keywords)


def among(values, *codes, rows=60):
    return np.concatenate([values, np.repeat(codes, rows)]) * 1.0


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (among(RANDOM.integers(0, 80, 2000), -7, -8, -9), (-9, -8, -7)),
        (among(RANDOM.integers(0, 9, 2000), -9), (-9,)),
        (among(RANDOM.integers(18, 90, 2000), 999), (999,)),
        (among(RANDOM.integers(18, 90, 2000), -999, 998, 999), (-999, 998, 999)),
        (among(RANDOM.normal(size=2000), -99.9), (-99.9,)),
        (among(RANDOM.integers(1, 800, 500), -1, rows=2000), (-1,)),
        (among(RANDOM.lognormal(10, 1, 2000).round(), -1), (-1,)),
        (RANDOM.normal(12, 4.5, 5000).round(), ()),  # whole degrees
        (RANDOM.integers(-3, 30, 2000) * 1.0, ()),
        (RANDOM.integers(-2, 20, 2000) * 5.0, ()),
        (among(RANDOM.integers(1, 99, 2000), 99), ()),
        (RANDOM.choice([99.0, 199, 299, 499, 999], 2000), ()),  # prices
        (RANDOM.choice([-1.0, 1], 2000), ()),
        (among(RANDOM.integers(18, 90, 2000), 999, rows=2), ()),
    ],
)
def test_which_values_are_special_codes(values, codes):
    assert guess_special(values) == codes


def test_codes_can_be_stated_or_withdrawn_and_play_no_part_in_scaling():
    frame = policies(age=lambda rows: rows.age.mask(rows.index % 9 == 0, -999))

    def age(**keywords):
        return prepare(frame, "claims", **keywords).schema.features[0]

    assert age(scale={"age": "minmax"}).scaler.knots == (18, 61)
    assert age(scale={"age": "log1p"}).special == (-999,)
    assert age(special={"age": []}).special == ()
    assert age(special={"age": [18, -999]}).special == (-999, 18)


def test_of_columns_that_repeat_each_other_the_finest_is_used():
    town = RANDOM.integers(0, 20, ROWS)
    frame = policies(
        region=np.array(list("abcd"))[town % 4],
        town=[f"t{number}" for number in town],
        town_number=(town * 7) % 20,
        in_cents=lambda rows: 100 * rows.value,
        age_band=lambda rows: pd.cut(rows.age, [0, 30, 60, 99], labels=["young", "mid", "old"]),
        almost=lambda rows: rows.age.mask(rows.index == 2999, 50.5),
    )
    frame.loc[0, "almost"] = 90
    data = prepare(frame, "claims")
    assert data.features == ["age", "sex", "value", "town", "almost"]
    assert "'region' is not used. 'town' determines it" in " ".join(data.notes)
    assert data.schema.features[0].partners == ("almost",)
    other = prepare(frame, "claims", inactive=["town", "value"], active=["age_band"])
    assert {"region", "town_number", "in_cents", "age_band"} <= set(other.features)


def test_columns_that_agree_by_chance_or_through_tiny_levels_all_stay():
    shop = RANDOM.integers(0, 240, ROWS)
    frame = policies(
        shop=shop.astype(str), chain=(shop % 3).astype(str), size=RANDOM.random(240)[shop]
    )
    frame = frame.assign(distance=RANDOM.random(240)[shop], rare=frame.value == frame.value.max())
    features = prepare(frame, "claims", group="shop").features
    assert {"chain", "size", "distance", "rare"} <= set(features)


def test_a_calendar_part_needs_its_cycle_to_repeat():
    def parts(start, end, freq="h"):
        dates = pd.Series(pd.date_range(start, end, freq=freq)).sample(
            ROWS, replace=True, random_state=0
        )
        features = prepare(policies(at=dates.to_numpy()), "claims").schema.features
        return [feature.date_part for feature in features if feature.date_part]

    assert parts("2023-01-01", "2023-12-31") == ["weekday", "hour"]
    assert parts("2022-01-01", "2023-12-31", "MS") == ["year", "month"]
    assert parts("2023-01-02", "2023-01-08") == ["hour"]


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (4_000_000_000 + RANDOM.choice(10**9, 500, replace=False), "identifier"),
        (RANDOM.choice(70_000_000 + RANDOM.choice(10**7, 400), 800), "identifier"),
        (RANDOM.lognormal(17, 1, 500).round(), "feature"),
        (RANDOM.normal(5e7, 5e6, 500).round(), "feature"),
        (RANDOM.integers(1000, 9999, 500) * 1000, "feature"),
        (pd.date_range("2020", periods=500).strftime("%Y%m%d").astype(int).repeat(2), "feature"),
    ],
)
def test_an_identifier_is_known_by_its_values(cells, role):
    assert guess_column(pd.Series(cells, name="klant")).role == role


def test_the_real_tables(data_dir):
    cars = prepare(read_table(data_dir / "car_insurance.csv").frame, "numclaims")
    assert cars.schema.exposure == "exposure"
    assert cars.features == ["veh_value", "veh_body", "veh_age", "gender", "area", "agecat"]
    loans = prepare(read_table(data_dir / "lending_club_2018.csv").frame, "loan_status")
    assert [name for name in loans.features if "grade" in name or "issue" in name] == ["sub_grade"]
    assert loans.schema.time == "issue_d" and not loans.split.time
    houses = prepare(read_table(data_dir / "california_housing.csv").frame, "median_house_value")
    assert houses.schema.features[1].partners == ("longitude",)
