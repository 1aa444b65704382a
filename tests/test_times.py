"""Dates and durations are fitted, asked about and saved in their own type."""

import pickle
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from astropy import units as u
from astropy.time import Time, TimeDelta
from numpy.testing import assert_allclose, assert_equal

import lepski
from lepski import Normal, fit

RNG = np.random.default_rng(0)
SECOND, DAY = np.timedelta64(1, "s"), np.timedelta64(1, "D")
START = np.datetime64("2021-03-01T00:00:00")
SECONDS = np.round(RNG.gamma(4, 5 * 86_400, 500))
SPANS = SECONDS.astype("m8[s]")
DATES = START + SPANS
SHARES = [0.1, 0.5, 0.9]
RIGHT = fit(SECONDS)


def assert_close(found, expected):
    assert np.all(abs(np.asarray(found) - expected) < 60 * SECOND)


@pytest.mark.parametrize(
    "dates",
    [
        *(DATES, DATES.astype("M8[ns]"), DATES.tolist(), list(DATES), DATES.astype(str)),
        *(pd.Series(DATES), pd.DatetimeIndex(DATES), pd.DataFrame({"t": DATES})),
        *(pl.Series(DATES.astype("M8[ms]")), pa.array(DATES), Time(DATES)),
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_kind_of_date_gives_the_fit_of_its_seconds(dates):
    f = fit(dates, bandwidth=3 * DAY)
    right = fit(SECONDS, bandwidth=3 * 86_400)
    assert_close(f.ppf(SHARES), START + right.ppf(SHARES) * SECOND)
    assert_allclose(f.pdf(dates), right.pdf(SECONDS), atol=1e-11)


@pytest.mark.parametrize(
    "spans",
    [SPANS, SPANS.tolist(), pd.Series(SPANS), pa.array(SPANS), TimeDelta(SECONDS * u.s)],
    ids=lambda data: type(data).__name__,
)
def test_every_kind_of_duration_gives_the_fit_of_its_seconds(spans):
    assert_close(fit(spans).ppf(SHARES), RIGHT.ppf(SHARES) * SECOND)


def test_a_period_is_read_as_its_start(rng):
    months = pd.Period("2020-01", "M") + pd.Series(rng.poisson(30, 300))
    assert fit(months).median() == fit(months.astype("period[M]").dt.start_time).median()


def test_answers_are_dates_and_durations():
    f = fit(DATES)
    for query in "mean", "median", "modes":
        assert_close(getattr(f, query)(), START + getattr(RIGHT, query)() * SECOND)
    assert_close(f.rvs(5, 0), START + RIGHT.rvs(5, 0) * SECOND)
    assert_close(f.region().intervals, START + RIGHT.region().intervals * SECOND)
    assert_close(f.quantile_interval(0.5), START + np.array(RIGHT.quantile_interval(0.5)) * SECOND)
    assert_close(f.std(), RIGHT.std() * SECOND)
    assert_close(f.bandwidth, RIGHT.bandwidth * SECOND)
    assert (f.var(), f.units) == (pytest.approx(RIGHT.var()), ("s",))
    assert np.isnat(f.ppf([0, 1, 2])).all()
    assert f.region().contains([f.median(), np.datetime64("1999")]).tolist() == [True, False]


def test_a_date_may_be_asked_about_in_any_form_but_a_number():
    f, right = fit(DATES), RIGHT.cdf(19 * 86_400)
    forms = date(2021, 3, 20), datetime(2021, 3, 20), pd.Timestamp("2021-03-20"), START + 19 * DAY
    for form in (*forms, "2021-03-20"):
        assert f.cdf(form) == f.probability(-np.inf, form) == pytest.approx(right)
    assert np.isnan(f.pdf([pd.NaT, None, np.datetime64("NaT", "s"), START])[:3]).all()
    for wrong in 18_700, DAY, pd.Timestamp("2021-03-20", tz="UTC"):
        with pytest.raises(TypeError, match="x must hold dates with no time zone; got"):
            f.cdf(wrong)


def test_noise_and_bounds_are_durations_and_dates():
    right = fit(SECONDS, Normal(sd=86_400), bounds=(0, None))
    for sd in DAY, timedelta(days=1), pd.Timedelta("1D"), 24 * u.h:
        f = fit(DATES, Normal(sd=sd), bounds=("2021-03-01", None))
        assert_close(f.ppf(SHARES), START + right.ppf(SHARES) * SECOND)
    assert f.bounds == ((START, np.inf),)
    assert "(2021-03-01, inf)" in repr(f)
    assert_close(fit(SPANS, Normal(sd=DAY), bounds=(0, None)).mean(), right.mean() * SECOND)
    assert_close(fit(DATES, Normal(sd=0) + DAY).mean(), fit(DATES).mean() - DAY)
    with pytest.raises(TypeError, match="sd must hold durations; got plain numbers"):
        fit(DATES, Normal(sd=1))


@pytest.mark.parametrize("library", [pd.Series, pl.from_pandas, pa.array])
def test_a_time_zone_is_kept(library):
    local = pd.Series(DATES).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    f = fit(library(local))
    assert f.median().utcoffset() == timedelta(hours=9)
    assert abs(f.median() - local.median()) < timedelta(days=1)
    assert f.cdf("2021-03-20T09:00+09:00") == pytest.approx(RIGHT.cdf(19 * 86_400))
    assert f.cdf(f.ppf(SHARES)) == pytest.approx(SHARES)
    with pytest.raises(TypeError, match="time zone Asia/Tokyo; got dates with no time zone"):
        f.cdf(START)


def test_short_and_long_times_keep_their_digits():
    ticks = RNG.normal(1000, 100, 500).round().astype("m8[ns]")
    assert abs(fit(ticks).mean() - ticks.mean()) < np.timedelta64(9, "ns")
    burst = START + (1e6 * ticks).astype("m8[us]")
    assert fit(burst).std() / SECOND == pytest.approx(0.1, rel=0.1)
    years = np.datetime64("1200-01-01") + RNG.integers(0, 99_999, 500) * DAY
    assert np.datetime64("1320") < fit(years).median() < np.datetime64("1360")


def test_dates_beside_numbers(tmp_path):
    frame = pd.DataFrame({"day": DATES, "size": SECONDS / 1e6 + RNG.normal(size=500), "t": SPANS})
    frame["t"] = RNG.permutation(SPANS)
    frame.loc[0, "day"] = pd.NaT
    f = fit(frame, nan_policy="omit")
    assert f.omitted == 1
    day, size, span = f.mean()
    assert abs(day - frame.day.mean()) < DAY > abs(span - frame.t.mean())
    assert size == pytest.approx(frame["size"].mean(), abs=0.1)
    assert (f.pdf(f.rvs(9, 0)) > 0).all()
    assert f.pdf(frame.iloc[1]) == f.pdf(frame)[1] == f.pdf(list(frame.iloc[1]))
    assert f.probability({"day": START + 19 * DAY}) == pytest.approx(
        RIGHT.sf(19 * 86_400), abs=0.03
    )
    late, early = (f.marginal(["day", "size"]).conditional({"size": s}).mean() for s in (3, 0))
    assert late > early
    f.save(tmp_path / "fit")
    for again in lepski.load(tmp_path / "fit"), pickle.loads(pickle.dumps(f)):
        assert_equal(again.mean(), f.mean())


def test_chunks_of_dates():
    summary = pickle.loads(pickle.dumps(lepski.Summary(DATES[:99]) + lepski.Summary(DATES[99:])))
    assert_close(fit(summary).mean(), fit(DATES).mean())
    with pytest.raises(TypeError, match="must hold dates"):
        summary.add(SECONDS)


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_a_bootstrap_answers_in_the_type_of_its_statistic(zone):
    days = pd.to_timedelta(np.random.default_rng(0).gamma(4, 5, 400), unit="D")
    fit = lepski.fit(pd.Series(pd.Timestamp("2024-03-01", tz=zone) + days))
    lower, upper = fit.bootstrap(lambda f: f.median(), resamples=20)
    assert lower < fit.median() < upper
    assert upper - lower < pd.Timedelta("4D")
    lower, upper = fit.bootstrap(lambda f: f.std(), resamples=20)
    assert pd.Timedelta("8D") < lower < fit.std() < upper < pd.Timedelta("12D")
