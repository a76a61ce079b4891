"""What the figures draw: the model's own numbers, in the right places, for any result."""

import itertools
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

import explain_core as ec
from explain_core.plots import (
    CaseChange,
    Gallery,
    LossCurve,
    Overlay,
    PairStrengths,
    accuracy_views,
    chart_of,
    describe,
    figure,
    how_to_read,
)
from explain_core.plots.style import ACCENT, LOWERS, RAISES, short_labels
from explain_core.plots.surfaces import Surface


def traces(spec, **wanted):
    return [t for t in spec["data"] if all(t.get(key) == value for key, value in wanted.items())]


def heat(spec, **wanted):
    """A heatmap's values, from its solid and its faded layer."""
    layers = [np.array(t["z"], float) for t in traces(spec, type="heatmap", **wanted)]
    return np.fmax.reduce(layers)


def steps(spec):
    """The left end, right end and height of each step, and whether it is drawn solid."""
    faded, solid = traces(spec, mode="lines")[-2:]
    return pd.DataFrame(
        {
            "left": faded["x"][::2],
            "right": faded["x"][1::2],
            "height": faded["y"][::2],
            "solid": [y is not None for y in solid["y"][::2]],
        }
    )


def test_each_step_is_flat_at_the_librarys_average_prediction(risk):
    explainer, data = risk
    spec = figure(explainer.partial_dependence("income"), full_range=True)
    drawn = steps(spec)
    assert drawn["left"].iloc[0] <= data.train["income"].min()
    assert drawn["right"].iloc[-1] >= data.train["income"].max()
    assert drawn["left"].tolist()[1:] == drawn["right"].tolist()[:-1]
    for left, right, height, _ in drawn.itertuples(index=False):
        for income in (np.nextafter(left, np.inf), right):
            truth = explainer.model.predict(data.train.assign(income=income)).mean()
            assert height == pytest.approx(truth, abs=1e-6)
    (missing,) = traces(spec, xaxis="x2", mode="markers")
    truth = explainer.model.predict(data.train.assign(income=np.nan)).mean()
    assert missing["y"] == pytest.approx([truth], abs=1e-6)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_whole_number_lies_in_the_middle_of_its_step(risk, library):
    data = risk[1]
    model = ec.train(data, library, n_estimators=20)
    drawn = steps(figure(ec.Explainer(model, data.train).partial_dependence("late")))
    for late in range(5):
        (height,) = drawn.query("left <= @late - 0.5 and right >= @late + 0.5")["height"]
        assert height == pytest.approx(model.predict(data.train.assign(late=late)).mean(), abs=1e-6)
    assert drawn["solid"].tolist() == [right < 4 for right in drawn["right"]]  # few are 4 late


def test_a_skewed_amount_is_cropped_and_says_so(risk):
    explainer, data = risk
    effect, income = explainer.effect("income"), data.train["income"].dropna()
    usual, full = (figure(effect, full_range=full)["layout"]["xaxis"] for full in (False, True))
    assert usual["range"][1] < income.max() / 3 < income.max() <= full["range"][1]
    (beyond,) = re.findall(r"([\d.]+)% of rows lie beyond", usual["title"]["text"])
    assert float(beyond) == pytest.approx(
        100 * (~income.between(*usual["range"], "left")).mean(), abs=0.05
    )
    assert "beyond" not in full["title"]["text"]

    switched = figure(effect)
    first, second = switched["layout"]["updatemenus"][0]["buttons"]
    assert [trace["visible"] for trace in switched["data"]] == first["args"][0]["visible"]
    assert second["args"][1]["xaxis"]["range"] == full["range"]


def test_named_levels_are_sorted_and_numbered_ones_keep_their_order(risk):
    explainer, _ = risk
    home = explainer.effect("home")
    spec = figure(home)
    bars = spec["data"][0]
    assert bars["x"][:-1] == sorted(home.values[:-1], reverse=True)
    assert spec["layout"]["yaxis"]["ticktext"][0::3] == ["Rent", "Missing"]
    assert figure(explainer.effect("hour"))["layout"]["xaxis"]["ticktext"][:3] == ["0", "2", "4"]
    by_size = figure(explainer.effect("hour"), sort=True)["data"][0]["x"][:-1]
    assert by_size == sorted(by_size, reverse=True)


def test_a_heatmap_is_centred_on_zero_and_hatches_exactly_the_empty_cells(risk):
    explainer, data = risk
    rows = data.train[~((data.train["home"] == "Own") & (data.train["late"] >= 2))]
    pair = explainer.effect("home", "late", rows=rows)
    spec = figure(pair)
    (cells, *_), (hatching,) = traces(spec, type="heatmap"), traces(spec, fill="toself")
    assert np.array_equal(heat(spec), pair.values[:-1, :-1])  # names go down the side
    assert (cells["x"][0], cells["x"][-1]) == (-0.5, 4.5)
    colours = spec["layout"]["coloraxis"]
    assert (
        -colours["cmin"]
        == colours["cmax"]
        == np.nanmax(np.abs(np.array(cells["z"], float)[pair.counts[:-1, :-1] > 0]))
    )
    own = list(pair.axes[0].labels).index("Own")
    assert hatching["x"] == [1.5, 4.5, 4.5, 1.5, 1.5, None]
    assert hatching["y"][1:3] == [own - 0.5, own + 0.5]
    assert np.array_equal(heat(figure(pair, swap=True)), pair.values[:-1, :-1].T)


def test_missing_values_get_a_strip_of_their_own(risk):
    pair = risk[0].effect("income", "late")
    strip = heat(figure(pair, full_range=False), xaxis="x2")
    assert np.ravel(strip).tolist() == pair.values[-1, :-1].tolist()


def test_sliced_lines_are_the_rows_of_the_heatmap(risk):
    pair = risk[0].effect("late", "home")
    lines = traces(figure(pair, lines=True), showlegend=True)
    (rent,) = [line for line in lines if line["name"] == "home is Rent"]
    column = pair.values[:-1, list(pair.axes[1].labels).index("Rent")]
    assert len(lines) == 3
    assert {y for y in rent["y"] if y is not None} <= set(column)
    assert rent["y"][0] == column[0]


def test_the_slices_of_a_triple_share_one_scale(spending):
    triple = spending[0].effect("hour", "late", "home")
    slices = [figure(triple, at=at) for at in range(3)]
    assert len({spec["layout"]["coloraxis"]["cmax"] for spec in slices}) == 1
    assert np.array_equal(heat(slices[1]), triple.values[:-1, :-1, 1].T)
    assert len(figure(triple)["layout"]["sliders"][0]["steps"]) == 3


@pytest.mark.parametrize("by", ["feature", "effect"])
@pytest.mark.parametrize("name", ["risk", "spending", "homes"])
def test_a_waterfall_runs_without_gaps_from_the_average_to_the_prediction(request, name, by):
    explainer, data = request.getfixturevalue(name)
    row = data.test.head(1)
    (bars,) = traces(figure(explainer.case(row, by, scale="response"), top=1), type="bar")
    ends = np.add(bars["base"], bars["x"])
    assert len(ends) == 2  # one, and the rest as one
    average, own = (explainer.model.predict(each).mean(axis=0) for each in (data.train, row))
    assert bars["base"][0] == pytest.approx(np.ravel(average)[0])
    assert ends[:-1] == pytest.approx(bars["base"][1:])
    assert ends[-1] == pytest.approx(np.ravel(own)[0])
    assert bars["marker"]["color"] == [RAISES if move > 0 else LOWERS for move in bars["x"]]


def test_a_waterfall_does_not_pass_below_no_chance_on_its_way(risk):
    explainer, data = risk
    case = explainer.case(data.test.head(1), scale="response")
    case = replace(case, baseline=0.2, contributions=np.array([-0.25, 0.1, -0.03, 0.01]))
    (bars,) = traces(figure(case), type="bar")
    assert bars["x"] == [0.1, -0.25, -0.03, 0.01]
    assert bars["customdata"] == [[case.terms[at].name] for at in (1, 0, 2, 3)]
    assert min(np.add(bars["base"], bars["x"])) > 0


@pytest.mark.parametrize("centered", [True, False])
def test_a_raw_waterfalls_bars_are_its_contributions(risk, spending, centered):
    for explainer, data in (risk, spending):
        row = data.test.head(1)
        case = explainer.case(row, centered=centered)
        (bars,) = traces(figure(case), type="bar")
        assert bars["x"][:2] == pytest.approx(case.contributions[:2])
        raw = explainer.model.predict(row, scale="raw")[0]
        assert bars["base"][-1] + bars["x"][-1] == pytest.approx(raw)


def test_bars_add_up_and_name_their_features(risk):
    importance = risk[0].effect_importance()
    (bars,) = figure(importance, top=4)["data"]
    assert sum(bars["x"]) == pytest.approx(1)
    assert [" × ".join(names) for names in bars["customdata"]] == importance.table["name"].tolist()[
        :4
    ]
    (matrix,) = figure(PairStrengths(importance))["data"]
    assert sorted(matrix["customdata"][0][1]) == ["home", "late"]
    assert matrix["z"][0][1] == matrix["z"][1][0] == matrix["zmax"]


def test_a_gallery_has_one_scale(risk):
    explainer, data = risk
    layout = figure(Gallery([explainer.effect(name) for name in data.features]))["layout"]
    ranges = [axis["range"] for name, axis in layout.items() if name.startswith("yaxis")]
    assert len(ranges) == 4
    assert all(span == ranges[0] for span in ranges)
    assert ranges[0][1] > explainer.effect("late").values[:-1].max()


def test_a_long_pair_in_a_gallery_is_named_on_two_lines(risk, monkeypatch):
    monkeypatch.setattr("explain_core.plots.charts.gallery._ROOM", 8)
    layout = figure(Gallery([risk[0].effect("income", "late")]))["layout"]
    name = layout["annotations"][0]["text"].removeprefix("<b>").removesuffix("</b>")
    assert sorted(name.lower().split(" ×<br>")) == ["income", "late"]


def test_a_subgroup_is_in_colour_over_everyone_in_grey(risk):
    explainer, data = risk
    own = explainer.partial_dependence("late", rows=data.train["home"] == "Rent")
    both = Overlay({"Renters": own, "Everyone": explainer.partial_dependence("late")}, "Everyone")
    everyone, renters = traces(figure(both), showlegend=True)
    assert (renters["line"]["color"], renters["y"][0]) == (ACCENT, own.average[0])
    assert everyone["name"] == "Everyone"
    assert both.table.groupby("series")["count"].sum().to_dict() == {
        "Everyone": 3200,
        "Renters": own.row_count,
    }


def test_what_cannot_be_drawn_is_refused_with_the_reason(risk, spending):
    with pytest.raises(ec.InputError, match="Choose one of its entries"):
        ec.plot(risk[0].partial_dependences())
    with pytest.raises(ec.InputError, match="different scales"):
        Overlay({"a": risk[0].effect("late"), "b": spending[0].effect("late")})
    with pytest.raises(ec.InputError, match="same kind"):
        Overlay({"a": risk[0].effect("late"), "b": risk[0].partial_dependence("late")})


def every_result(explainer, data, rows=None):
    names, row = data.features, data.train.head(1)
    effects = explainer.effect_importance(rows)
    yield from (explainer.feature_importance(rows), effects, PairStrengths(effects))
    yield Overlay({"<b>a": effects, "b": explainer.effect_importance()})
    yield Gallery([explainer.effect(*each, rows=rows) for each in [*zip(names), names[:2]]])
    yield from (explainer.contributions(rows), explainer.contributions(row, by="effect"))
    yield from (explainer.case(row), explainer.case(row, by="effect", centered=False))
    for scale in ("raw", "response"):
        cases = [explainer.case(each, scale=scale) for each in (row, data.train.tail(1))]
        yield from (cases[0], CaseChange(*cases))
    yield from (explainer.drivers(rows), explainer.segments(rows=rows))
    yield explainer.effect(*names[:2], rows=rows, scale="response")
    for feature in explainer.model.schema.features:
        own = explainer.partial_dependence(feature.name, rows=rows, observed=True, curves=5)
        everyone = explainer.partial_dependence(feature.name)
        effect = explainer.effect(feature.name, rows=rows)
        yield from (own, effect, Overlay({"<b>a": own, "All": everyone}, "All"))
        yield Overlay({"<b>a": effect, "b": explainer.effect(feature.name)})
        yield explainer.partial_dependence(feature.name, rows=rows, scale="raw")
        if feature.name == names[0]:
            yield explainer.effect(feature.name, rows=rows, scale="response")
            yield explainer.segments(feature.name, rows=rows)
            if own.counts[:-1].any():
                yield explainer.accumulated_effect(feature.name, rows=rows)
        if feature.categorical:
            yield explainer.level_importance(feature.name, rows)
            yield effect.against(feature.levels[0])
    for pair in itertools.combinations(names, 2):
        yield explainer.partial_dependence(*pair, rows=rows)
        yield explainer.effect(*pair, rows=rows, with_main_effects=pair[0] == names[0])
    yield explainer.effect(*names[:3], rows=rows)
    accuracy = ec.accuracy(explainer.model, data)
    yield from (accuracy, *accuracy_views(accuracy), LossCurve([], {"Training": []}))


OPTIONS = [
    {},
    {"difference": True, "full_range": True, "narrow": True},
    {"lines": True, "swap": True, "sort": True, "at": 0},
]


def check_drawable(result, options):
    text = json.dumps(figure(result, **options), allow_nan=False, ensure_ascii=False)
    # Names go unescaped only where Plotly never shows them: in the links.
    shown = json.loads(
        text, object_hook=lambda d: {k: v for k, v in d.items() if k not in ("customdata", "meta")}
    )
    assert not any(markup in json.dumps(shown) for markup in ("<b>Boat", "$van", '<b>a"', "<i>"))
    sentence = describe(result, **options)
    assert sentence.endswith(".")
    assert not {"nan", "inf", "None", "–"} & set(sentence.replace(",", " ").rstrip(".").split())
    assert chart_of(result, **options).table() is not None
    explanation = how_to_read(result, **options)
    assert "log-odds" not in explanation.reading
    assert explanation.formula


@pytest.mark.parametrize("name", ["risk", "spending", "homes"])
def test_every_result_has_a_valid_figure_a_sentence_and_help(request, name):
    kinds = {}
    for result in every_result(*request.getfixturevalue(name)):
        for options in OPTIONS:
            check_drawable(result, options)
        axes = getattr(result, "axes", ())
        kinds[type(result), getattr(result, "kind", 0), *(a.feature.categorical for a in axes)] = (
            result
        )
    for result in kinds.values():
        ec.plot(result, narrow=True)
        assert "sendChartToCloud" in ec.plot(result).layout.modebar.remove  # Plotly checks each key


@pytest.mark.parametrize("seed", range(8))
def test_awkward_tables_and_tiny_subgroups_still_draw(seed):
    random = np.random.default_rng(seed)
    rows = [20, 300][seed % 2]
    kinds = {
        "<i>constant": np.full(rows, 7.5),
        "empty": np.full(rows, np.nan),
        "huge": random.lognormal(30, 3, rows),
        "tiny": random.random(rows) * 1e-9,
        "nearly zero": np.where(random.random(rows) < 0.97, 0, random.exponential(1e4, rows)),
        "endless": np.where(random.random(rows) < 0.1, np.inf, random.normal(size=rows)),
        "one level": np.full(rows, "<b>Boat"),
        "many levels": random.choice([f"$van {n}$" for n in range(70)], rows),
        "flag": random.random(rows) < 0.5,
    }
    names = random.choice(list(kinds), 4, replace=False).tolist()
    frame = pd.DataFrame({name: kinds[name] for name in names})
    outcome = frame.rank().fillna(0).sum(axis=1) + random.normal(size=rows)
    frame["y"] = outcome if seed % 4 < 2 else outcome > outcome.median()
    data = ec.prepare(frame, "y", active=names)
    model = ec.train(data, ["xgboost", "lightgbm"][seed // 4], max_depth=3, n_estimators=10)
    for chosen in (None, data.train.head(1)):
        for result in every_result(ec.Explainer(model, data.train), data, chosen):
            for options in OPTIONS:
                check_drawable(result, options)


def test_no_figure_grows_with_the_rows(risk):
    explainer, data = risk

    def size(rows):
        results = [explainer.partial_dependence("income", rows=rows, curves=30)]
        results += [explainer.effect("income", "late", rows=rows), explainer.contributions(rows)]
        return sum(len(json.dumps(figure(result))) for result in results)

    assert size(pd.concat([data.train] * 30)) < 1.1 * size(data.train)


def test_a_forests_thousands_of_steps_are_bounded_and_keep_their_outline():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((3000, 2)), columns=["a", "b"])
    outcome = frame["a"] * frame["b"] + random.normal(0, 0.1, len(frame))
    explainer = ec.Explainer(RandomForestRegressor(2, random_state=0).fit(frame, outcome), frame)

    dependence = explainer.partial_dependence("a")
    drawn = steps(figure(dependence, full_range=True))
    assert len(drawn) < 910 < len(dependence.average)
    assert drawn["height"].max() == dependence.average[:-1].max()
    assert drawn["height"].min() == dependence.average[:-1].min()
    for left, height in drawn[["left", "height"]].to_numpy()[1::90]:
        truth = explainer.model.predict(frame.assign(a=left + 1e-6)).mean()
        assert height == pytest.approx(truth, abs=1e-6)
    assert len(json.dumps(figure(Gallery([explainer.effect("a")])))) < 30_000


def test_merged_cells_of_a_heatmap_hold_the_mean_of_their_rows(risk):
    whole = Surface.of(risk[0].effect("income", "late"))
    merged = whole.coarsened(full_range=True, columns=3)
    assert len(merged.axes[0]) < len(whole.axes[0])
    assert merged.counts.sum(axis=0).tolist() == whole.counts.sum(axis=0).tolist()
    assert merged.values[-1] == pytest.approx(whole.values[-1])  # missing stays apart
    inside = whole.axes[0].edges[1:] <= merged.axes[0].edges[1]
    mean = np.average(whole.values[:-1][inside, 0], weights=whole.counts[:-1][inside, 0])
    assert merged.values[0, 0] == pytest.approx(mean)


def test_a_missing_cell_without_rows_does_not_stretch_the_axis(risk):
    effect = risk[0].effect("late")
    spec = figure(replace(effect, values=np.append(effect.values[:-1], 50.0)))
    (mark,), top = traces(spec, xaxis="x2"), spec["layout"]["yaxis"]["range"][1]
    assert (mark["y"], mark["marker"]["symbol"]) == ([top], ["triangle-up-open"])
    assert top < 2 * effect.values[:-1].max()
    assert "+50 in log-odds" in mark["hovertext"][0]


def test_numbered_codes_are_sorted_like_names(people):
    frame = people.assign(late=people["late"] * 100)[["late", "default"]]
    data = ec.prepare(frame, "default", categorical=["late"])
    effect = ec.Explainer(ec.train(data, n_estimators=10), data.train).effect("late")
    assert figure(effect)["data"][0]["x"][:-1] == sorted(effect.values[:-1], reverse=True)


def test_long_levels_keep_the_words_that_tell_them_apart():
    offices = [f"Regional branch office number {number} North" for number in (46, 146)]
    assert short_labels(offices, 20) == ["…46 North", "…146 North"]
    assert short_labels(offices, 50) == offices


def test_an_observed_outcome_stands_beside_the_mean_prediction_of_the_same_rows(risk):
    explainer, data = risk
    rows = data.train.assign(predicted=explainer.model.predict(data.train))
    for name, along in (("hour", "y"), ("home", "x")):
        spec = figure(explainer.partial_dependence(name, observed=True))
        for trace, column in [
            ("Observed outcome", "default"),
            ("Mean prediction of the same rows", "predicted"),
        ]:
            drawn = [mean for mean in traces(spec, name=trace)[0][along] if mean is not None]
            assert sorted(drawn) == pytest.approx(sorted(rows.groupby(name)[column].mean()))


def test_a_heatmap_fades_the_cells_of_few_rows(risk):
    pair = risk[0].effect("hour", "home")
    solid, faded = (np.array(t["z"], float) for t in traces(figure(pair), type="heatmap"))
    few = pair.counts[:-1, :-1].T < 64  # 2% of the 3,200 rows
    assert np.array_equal(np.isnan(solid), few)
    assert np.array_equal(np.isnan(faded), ~few)


def test_special_codes_are_drawn_apart_like_missing():
    random = np.random.default_rng(0)
    months = np.where(
        random.random(3000) < 0.3, random.choice([-9, -7], 3000), np.arange(3000) % 60
    )
    frame = pd.DataFrame({"months": months, "other": random.normal(size=3000)})
    frame["y"] = np.where(months < 0, months, months / 10) * (1 + (frame["other"] > 0))
    data = ec.prepare(frame, "y", special={"months": [-9, -7]}, task="regression")
    explainer = ec.Explainer(ec.train(data, "lightgbm", n_estimators=30), data.train)
    curve = explainer.partial_dependence("months", observed=True)
    spec = figure(curve, full_range=True)
    assert spec["layout"]["xaxis"]["range"] == [-0.5, 59.5]
    assert spec["layout"]["xaxis2"]["ticktext"][:2] == ["code<br>−9", "code<br>−7"]
    truth = [explainer.model.predict(data.train.assign(months=code)).mean() for code in (-9, -7)]
    assert traces(spec, xaxis="x2", mode="markers")[0]["y"][:2] == pytest.approx(truth)
    assert "when it is code −9" in describe(curve)
    pair = explainer.effect("months", "other")
    assert "code −7" in json.dumps(figure(pair, full_range=True), ensure_ascii=False)
    for result in (pair, curve, Overlay({"a": curve, "b": curve}), explainer.case(0)):
        for options in OPTIONS:
            check_drawable(result, options)


def test_a_band_is_drawn_around_a_curve_and_as_whiskers_on_bars(risk):
    def banded(name):
        effect = risk[0].effect(name)
        return replace(effect, low=effect.values - 0.25, high=effect.values + 0.5)

    late = banded("late")
    (band,) = traces(figure(late), name="Likely range (95%)")
    assert (band["y"][0], band["y"][-1]) == (late.high[0], late.low[0])
    for name, whiskers in (("home", "error_x"), ("hour", "error_y")):
        bars = traces(figure(banded(name)), type="bar")[0][whiskers]
        assert (bars["arrayminus"][0], bars["array"][0]) == pytest.approx((0.25, 0.5))
    assert "could be luck" in how_to_read(late).reading


def test_a_long_label_is_kept_where_there_is_room(people):
    name = "Months since the last missed payment"
    frame = people[["late", "default"]].rename(columns={"late": name})
    frame["home"] = people["home"].map({"Rent": "Rents from a private landlord or agency"})
    data = ec.prepare(frame.fillna("Other"), "default")
    explainer = ec.Explainer(ec.train(data, "lightgbm", n_estimators=10), data.train)
    assert "…" not in json.dumps(
        [figure(explainer.case(0)), figure(explainer.effect("home"))], ensure_ascii=False
    )


def test_a_heatmap_on_a_phone_names_every_column():
    jobs = [f"{letter} machine operator" for letter in "ABCDEFGHIJKLMN"]
    frame = pd.DataFrame({"job": jobs * 200, "size": np.arange(2800) // 14 % 5})
    frame["shop"] = np.where(frame.pop("size") > 1, "large", "small")
    frame["y"] = (np.arange(2800) % 14) * (frame["shop"] == "large") * 1.5
    data = ec.prepare(frame, "y", task="regression")
    pair = ec.Explainer(ec.train(data, n_estimators=30), data.train).partial_dependence
    layout = ec.plot(pair("job", "shop"), narrow=True).layout
    assert sorted(text[0] for text in layout.xaxis.ticktext) == list("ABCDEFGHIJKLMN")
