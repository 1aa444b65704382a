"""Time every public feature at a small size, a usual one and ten times that, on one thread.

    python benchmarks/features.py                 # everything, on light and on heavy tails
    python benchmarks/features.py noise '2-D'     # the features whose names hold all these words

Figures are CPU time. Each query is timed on a fresh fit, so tables that it builds on first use
are counted.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import pickle
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import scipy.stats
from matplotlib.figure import Figure
from timing import draw, duration, grid, print_header, print_row

import lepski
from lepski.sklearn import LepskiDensity

ROWS = (1_000, 100_000, 1_000_000)
FEW_ROWS = (500, 5_000, 50_000)
SD = 0.4

# A feature is (name, columns, sizes, prepare). prepare(data) returns the call to be timed.
FEATURES = []


def feature(name, prepare, dimensions=(1, 2, 3), sizes=ROWS):
    FEATURES.extend((f"{name}, {d}-D", d, sizes, prepare) for d in dimensions)


def rng():
    return np.random.default_rng(1)


def fitting(**options):
    return lambda data: partial(lepski.fit, data, **options)


def deconvolving(noise, law, **options):
    def prepare(data):
        errors = law.rvs(data.shape, random_state=rng())
        carriers = rng().random((len(data), 1)) < options.get("alpha", 1)
        return partial(lepski.fit, data + carriers * errors, noise, **options)

    return prepare


def with_error_bars(data, *, correlated=False):
    sd = SD * rng().lognormal(0, 0.7, data.shape)
    if correlated:
        noise = lepski.Normal(cov=sd[:, :, None] * np.eye(data.shape[1]) * sd[:, None, :])
    else:
        noise = lepski.Normal(sd=sd)
    return partial(lepski.fit, np.random.default_rng(2).normal(data, sd), noise)


def with_control(data):
    control, errors = rng().gamma(4, SD / 2, (2, *data.shape))
    return lambda: lepski.fit(data + errors, lepski.NoiseSample(control))


def with_replicates(data):
    table = data[:, None, :] + rng().laplace(0, SD, (len(data), 3, data.shape[1]))
    table[::3, 2] = np.nan
    return lambda: lepski.fit(*lepski.replicates(table))


def with_gaps(data):
    gaps = rng().random(data.shape) < 0.15
    gaps[:, 0] = False
    return partial(lepski.fit, np.where(gaps, np.nan, data), nan_policy="partial")


def regressing(data):
    x, y = rng().normal(data, SD), rng().normal(np.tanh(data).sum(axis=1))
    return lambda: lepski.regress(x, y, lepski.Normal(sd=SD)).confidence_interval(x[:100])


def asking(question):
    """question(fit, data), on a default fit to the data."""
    return lambda data: partial(question, lepski.fit(data), data)


def asking_under_noise(question):
    prepare = deconvolving(lepski.Normal(sd=SD), scipy.stats.norm(0, SD))
    return lambda data: partial(question, prepare(data)(), data)


def save_and_load(density, _):
    with tempfile.TemporaryDirectory() as folder:
        density.save(f"{folder}/fit")
        return lepski.load(f"{folder}/fit")


def on_grid(data, **options):
    side = round(len(data) ** (1 / data.shape[1]))
    axes = np.meshgrid(*[np.linspace(0, 6, side)] * data.shape[1], sparse=True)
    values = np.sign(np.sin(sum(axes))) + rng().normal(0, SD, (side,) * data.shape[1])
    return partial(lepski.denoise, values, **options)


def add_rules():
    feature("fit", fitting())
    for rule in ("global", "pointwise", "plugin"):
        feature(f"rule={rule}", fitting(rule=rule))
        feature(f"rule={rule}, theory", fitting(rule=rule, constants="theory"), (1, 2), FEW_ROWS)
    for p in (1, 4):
        feature(f"rule=global, p={p}", fitting(rule="global", p=p))
        feature(f"rule=pointwise, p={p}", fitting(rule="pointwise", p=p), (1, 2))
    feature("rule=global, convolution", fitting(rule="global", family="convolution"))
    feature("rule=global, isotropic", fitting(rule="global", isotropic=True), (2, 3))
    feature("rule=global, Epanechnikov", fitting(rule="global", kernel="epanechnikov"), (1, 2))
    feature("fixed bandwidth", fitting(bandwidth=0.3))
    feature("series", lambda x: partial(lepski.fit_series, np.tanh(x / 4), (-1, 1)))
    for rule in ("global", "pointwise"):
        feature(f"denoise, {rule}", partial(on_grid, rule=rule))


def add_inputs():
    feature("weights", lambda x: partial(lepski.fit, x, weights=rng().exponential(size=len(x))))
    feature("bounds", lambda x: partial(lepski.fit, np.abs(x), bounds=(0, None)))
    feature("periodic", lambda x: partial(lepski.fit, x % 6, bounds=(0, 6), periodic=True))
    feature("rounded", lambda x: partial(lepski.fit, x.round(1)))
    feature("atom", lambda x: partial(lepski.fit, x.clip(0)))
    feature("yes or no", lambda x: partial(lepski.fit, np.c_[x[:, 1:], x[:, 0] > 1]))
    feature("counts", lambda x: partial(lepski.fit, x, counts=rng().integers(1, 9, len(x))))
    feature("chain", fitting(chain=True))
    feature("clusters", lambda x: partial(lepski.fit, x, clusters=np.arange(len(x)) // 20))
    feature("missing cells", with_gaps, (2, 3))
    feature("float32", lambda x: partial(lepski.fit, x.astype(np.float32)))
    feature("data frame", lambda x: partial(lepski.fit, pd.DataFrame(x)), (2,))
    feature("chunks", lambda x: partial(lepski.fit, iter(np.array_split(x, 10))))


def add_noises():
    normal, stats = scipy.stats.norm(0, SD), scipy.stats
    for name, noise, law in (
        ("normal", lepski.Normal(sd=SD), normal),
        ("Laplace", lepski.Laplace(scale=SD), stats.laplace(0, SD)),
        ("uniform", lepski.Uniform(half_width=SD), stats.uniform(-SD, 2 * SD)),
        ("gamma", lepski.Gamma(shape=2, scale=SD), stats.gamma(2, 0, SD)),
        ("Cauchy", lepski.Cauchy(scale=SD / 4), stats.cauchy(0, SD / 4)),
        ("scipy's t", stats.t(5, 0, SD), stats.t(5, 0, SD)),
    ):
        feature(f"noise {name}", deconvolving(noise, law))
    feature("noise on half", deconvolving(lepski.Normal(sd=SD), normal, alpha=0.5))
    for rule in ("global", "pointwise", "plugin"):
        feature(f"noise, rule={rule}", deconvolving(lepski.Normal(sd=SD), normal, rule=rule))
    feature("noise on an atom", deconvolving(lepski.Normal(sd=SD), normal, atoms=[0]), (1,))
    feature("regress", regressing, (1, 2))
    feature("noise by error bars", with_error_bars)
    feature("noise by covariances", partial(with_error_bars, correlated=True), (2, 3))
    feature("noise by control", with_control)
    feature("noise by replicates", with_replicates)


def add_queries():
    for name, question in {
        "pdf of each row": lambda f, x: f.pdf(x),
        "logpdf of each row": lambda f, x: f.logpdf(x),
        "pdf_grid": lambda f, x: f.pdf_grid(*grid(f.dimension)),
        "bandwidth_at each row": lambda f, x: f.bandwidth_at(x),
        "derivative at each row": lambda f, x: f.derivative(x, [1] + [0] * (f.dimension - 1)),
        "interval at each row": lambda f, x: f.pdf_interval(x),
        "rvs, as many as rows": lambda f, x: f.rvs(len(x), random_state=0),
        "cdf of 1,000 rows": lambda f, x: f.cdf(x[:1000]),
        "moments": lambda f, x: (f.mean(), f.cov()),
        "entropy": lambda f, x: f.entropy(),
        "expect": lambda f, x: f.expect(np.cos),
        "modes": lambda f, x: f.modes(),
        "region": lambda f, x: f.region(0.9),
        "probability_interval": lambda f, x: f.probability_interval(0 * x[0], 0 * x[0] + 1),
        "save and load": save_and_load,
        "pickle": lambda f, x: pickle.loads(pickle.dumps(f)),
        "plot_corner": lambda f, x: f.plot_corner(figure=Figure()),
    }.items():
        feature(name, asking(question))
    feature("cdf of each row", asking(lambda f, x: f.cdf(x)), (1,))
    feature("ppf, as many as rows", asking(lambda f, x: f.ppf(np.linspace(0, 1, len(x)))), (1,))
    feature("quantile_interval", asking(lambda f, x: f.quantile_interval([0.1, 0.5, 0.9])), (1,))
    feature("marginal", asking(lambda f, x: f.marginal(0).pdf(x[:1000, 0])), (2, 3))
    feature("conditional", asking(lambda f, x: f.conditional({0: 0.5}).mean()), (2, 3))
    feature("plot", asking(lambda f, x: f.plot(ax=Figure().subplots())), (1, 2))
    feature("check_noise", asking_under_noise(lambda f, x: f.check_noise()))
    feature("posterior of each row", asking_under_noise(lambda f, x: f.posterior(x).mean()))
    feature("bootstrap", asking(lambda f, x: f.bootstrap(lepski.Density.mean)), (1,), FEW_ROWS)


def add_many_dimensions():
    wide = (6, 20)
    for rule in ("auto", "global", "pointwise"):
        feature(f"rule={rule}", fitting(rule=rule), wide, FEW_ROWS)
    noisy = deconvolving(lepski.Normal(sd=SD), scipy.stats.norm(0, SD))
    feature("noise normal", noisy, wide, FEW_ROWS)
    feature("logpdf of each row", asking(lambda f, x: f.logpdf(x)), wide, FEW_ROWS)


def add_scikit_learn():
    def fit_and_score(data):
        return lambda: LepskiDensity().fit(data).score(data)

    feature("scikit-learn fit and score", fit_and_score)
    feature("scikit-learn fit and score", fit_and_score, (6,), FEW_ROWS)
    feature("scikit-learn sample", lambda x: partial(LepskiDensity().fit(x).sample, len(x)))


def give_up(*_):
    raise TimeoutError


def measure(prepare, data, limit):
    """The best of a few runs, or why there is none."""
    # The thread's clock, since a running timer coarsens that of the process to whole ticks.
    times, began = [], time.thread_time()
    signal.setitimer(signal.ITIMER_PROF, limit)
    try:
        while not times or (len(times) < 3 and time.thread_time() - began < limit / 50):
            call = prepare(data)
            start = time.thread_time()
            call()
            times.append(time.thread_time() - start)
    except TimeoutError:
        return f"over {limit:g} s"
    except ValueError as refusal:
        return f"refused: {refusal!s:.60}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return duration(min(times))


def import_time():
    script = "import numpy, time; t = time.process_time(); import lepski"
    script += "; print(time.process_time() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*")
    parser.add_argument("--limit", type=float, default=20, help="seconds before giving up a cell")
    parser.add_argument("--sizes", type=int, choices=(1, 2, 3), default=3, help="how many to try")
    setup = parser.parse_args()
    signal.signal(signal.SIGPROF, give_up)
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    for add in (
        add_rules,
        add_inputs,
        add_noises,
        add_queries,
        add_many_dimensions,
        add_scikit_learn,
    ):
        add()

    print(f"import lepski, after NumPy: {duration(import_time())}")
    steps = ("small", "usual", "10× usual")[: setup.sizes]
    print_header("Features", "feature", "usual rows", *steps, *(f"{s}, Cauchy" for s in steps))
    for name, dimension, sizes, prepare in FEATURES:
        if all(word in name for word in setup.words):
            cells = [
                measure(prepare, draw(law, rows, dimension), setup.limit)
                for law in ("mixture", "heavy")
                for rows in sizes[: setup.sizes]
            ]
            print_row(name, f"{sizes[1]:,}", *cells)


if __name__ == "__main__":
    main()
