"""The test on later rows: the same recipe, trained on the earlier rows alone."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from explain_core.data.preparation import Dataset
from explain_core.data.splitting import Split
from explain_core.data.times import Times
from explain_core.errors import InputError
from explain_core.models.accuracy import Accuracy, Backtest, ScoredRows, accuracy, backtest_of
from explain_core.models.model import Model, check_is_model
from explain_core.models.progress import TrainingProgress
from explain_core.models.training import settled_keywords, train

# Fewer rows would give two figures that differ by luck alone.
_FEWEST_ROWS_UNASKED = 200


def backtest(
    model: Model,
    data: Dataset,
    time: str | None = None,
    *,
    progress: Callable[[TrainingProgress], object] | None = None,
) -> Backtest:
    """How a model's recipe does on later rows, beside how it does on random ones.

    One of the two is the model's own test. For the other, a model is trained with the same
    features and settings, and about the same share of the rows held back.

    Args:
        model: What `train` made of `data`.
        data: What `prepare` gave.
        time: The column that tells when each row happened. By default the one that `prepare` was
            given or guessed. Rows without a time play no part in the test on later rows.
        progress: As for `train`.
    """
    check_is_model(model)
    if not isinstance(data, Dataset) or model.settings is None:
        raise InputError(
            "A backtest trains the model again on the earlier rows, so it needs a model that train "
            "made, and its prepared data. For any other, measure accuracy on the later rows."
        )
    time = model.schema.time if time is None else str(time)
    if time is None or time not in data.frame:
        problem = f"The table has no column named '{time}'" if time else "No column tells the time"
        raise InputError(f"{problem}. Name the one that says when each row happened.")
    own, setup, target = data.split, data.setup, model.schema.target

    def tested(split: Split) -> ScoredRows:
        if split is own:
            return ScoredRows.of(model, data.test)
        other = Dataset(split.frame, split, model.schema, setup, [])
        refit = train(other, **settled_keywords(model), progress=progress)
        observed = ScoredRows.of(refit, other.test)
        return observed._replace(respond=refit.respond)

    later = random = own
    share = setup.test_size or float(own.is_test.mean())
    if own.time != time:
        timed = data.frame[~np.isnan(Times.of(data.frame[time]).order)]
        later = Split.draw(timed, target, share, setup.seed, time)
    if own.time:
        random = Split.draw(data.frame, target, share, setup.seed, group=own.group)
    assert later.start is not None
    return backtest_of(model, tested(random), tested(later), time, later.start)


def accuracy_with_later(
    model: Model, data: Dataset, progress: Callable[[TrainingProgress], object] | None = None
) -> Accuracy:
    """A model's accuracy, with the backtest wherever the rows have a time and allow one."""
    measured = accuracy(model, data)
    if model.schema.time and len(data.frame) >= _FEWEST_ROWS_UNASKED:
        with suppress(InputError):  # such as earlier rows that all have one outcome
            return replace(measured, later=backtest(model, data, progress=progress))
    return measured
