#!/usr/bin/env python3
"""Score the installed `lepski`'s default fit on real tables. docs/accuracy.md gives the method."""

import argparse
import itertools
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from column_sets import CLASSES, HALVES, fresh, listed
from scipy.signal import find_peaks

import lepski

HERE = Path(__file__).parent
JOBS = ("faithful", "likelihood", "wide", "speed")


def gap(cdf, column):
    """The Kolmogorov distance, counting any value within a jump of the rows' own cdf as right."""
    values, counts = np.unique(column, return_counts=True)
    upto = np.cumsum(counts) / len(column)
    below = upto - counts / len(column)
    return max(np.max(below - cdf(values)), np.max(cdf(np.nextafter(values, -np.inf)) - upto), 0.0)


def peaks(fit, column):
    """Peaks that stand out in a picture of the central 99% of the rows."""
    y = fit.pdf(np.linspace(*np.quantile(column, [0.005, 0.995]), 2000))
    return len(find_peaks(y, prominence=0.05 * y.max())[0])


def faithfulness(rows):
    start = time.process_time()
    try:
        fit = lepski.fit(rows, threads=1)
    except ValueError:
        return {"refused": True, "unfaithful": True}
    record = {"seconds": time.process_time() - start}
    if rows.shape[1] == 1:
        record |= {"gap": gap(fit.cdf, rows[:, 0]), "ragged": peaks(fit, rows[:, 0]) > 10}
    else:
        draws = np.sort(fit.rvs(50_000, random_state=0), axis=0).T
        cdfs = [lambda x, d=d: np.searchsorted(d, x, "right") / len(d) for d in draws]
        record["gap"] = max(map(gap, cdfs, rows.T))
    # 1.63 / sqrt(n) is the 1% point of Kolmogorov's law.
    return record | {"unfaithful": record["gap"] > max(0.02, 1.63 / len(rows) ** 0.5)}


def faithful(sets, verbose=False):
    """Print a line for each class, and return the table of them."""
    records = pd.DataFrame(
        [{"name": s.name, "class": s.size_class, **faithfulness(s.rows())} for s in sets],
        columns=["name", "class", "refused", "unfaithful", "ragged", "gap", "seconds"],
    ).astype({"ragged": float})
    if verbose:
        print(records[records.unfaithful | (records.ragged == 1)].sort_values("gap").to_string())
    summary = records.groupby("class").agg(
        sets=("name", "size"),
        refused=("refused", "count"),
        unfaithful=("unfaithful", "mean"),
        worst_gap=("gap", "max"),
        ragged=("ragged", "mean"),
        median_s=("seconds", "median"),
        worst_s=("seconds", "max"),
    )
    print(summary.round(3).to_string())
    return summary


def train_and_test(rows):
    """Jittered, standardised rows, split as they were for the peers."""
    rows = rows[:5000]
    steps = np.array([np.median(np.diff(np.unique(column))) for column in rows.T])
    rows = rows + steps * np.random.default_rng(1).uniform(-0.5, 0.5, rows.shape)
    return np.split((rows - rows.mean(axis=0)) / rows.std(axis=0), [len(rows) * 7 // 10])


def held_out(rows):
    """Mean log-density, floored so that one lost row cannot decide a table."""
    train, test = train_and_test(rows)
    values = lepski.fit(train, threads=1).logpdf(test)
    return float(np.mean(np.fmax(values, -15.0 - 5.0 * test.shape[1])))


def likelihood(sets, verbose=False):
    """Print our gain over the peers, in nats a row, and return the table."""
    peers = pd.read_csv(HERE / "peers.csv", index_col="name")
    sets = [s for s in sets if s.name in peers.index]
    ours = pd.Series({s.name: held_out(s.rows()) for s in sets})
    classes = pd.Series({s.name: s.size_class for s in sets}, name="class")
    gains = peers.loc[ours.index].rsub(ours, axis=0).clip(-1, 1)
    worst = gains.min(axis=1)
    if verbose:
        print(gains[worst < -0.1].round(3).to_string())
    means = gains.groupby(classes).mean()
    summary = pd.DataFrame(
        {
            "sets": ours.groupby(classes).size(),
            "strongest": means.idxmin(axis=1),
            "over_strongest": means.min(axis=1),
            "over_best_of_each": worst.groupby(classes).mean(),
            "behind_by_0.1": (worst < -0.1).groupby(classes).mean(),
        }
    )
    print(summary.round(3).to_string())
    return summary


def wide(folder):
    """Print and return our gain over the best peer on each prepared table; -inf for a refusal."""
    peers, gains = pd.read_csv(HERE / "wide_peers.csv"), {}
    for best in peers.loc[peers.groupby("data").loglik.idxmax()].itertuples():
        rows = pd.read_csv(folder / f"{best.data}.csv").to_numpy()
        train, test = np.split(rows, [len(rows) * 4 // 5])
        try:
            gain = np.mean(lepski.fit(train, threads=1).logpdf(test)) - best.loglik
        except ValueError:
            gain = -np.inf
        gains[best.data] = gain
        print(f"{best.data:15} {rows.shape[1]:2} columns {gain:+6.2f} over {best.method}")
    gains = pd.Series(gains)
    print(f"median {gains.median():+.2f}, worst {gains.min():+.2f}")
    return gains


def speed(sets, verbose=False):
    """Print the CPU time of fits of up to 20,000 rows, over that of GaussianMixture(20)."""
    from sklearn.mixture import GaussianMixture
    from threadpoolctl import threadpool_limits

    def seconds(call, rows, **options):
        start = time.process_time()
        call(rows, **options)
        return time.process_time() - start

    ratios = {}
    with threadpool_limits(1):
        for columns in sets:
            if len(rows := columns.rows()) > 20_000:
                continue
            standard = (rows - rows.mean(axis=0)) / rows.std(axis=0)
            peer = seconds(GaussianMixture(20, random_state=0).fit, standard)
            ratios[columns.name] = seconds(lepski.fit, rows, threads=1) / peer
    ratios = pd.Series(ratios)
    if verbose:
        print(ratios[ratios > 3].round(1).to_string())
    print(f"median {ratios.median():.1f}, worst {ratios.max():.1f}", end=", ")
    print(f"over 3 on {(ratios > 3).sum()} of {len(ratios)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help=f"jobs {JOBS} and numbers of columns {CLASSES}")
    add("-v", "--verbose", action="store_true", help="list the sets that go wrong")
    add("--half", choices=HALVES, help="score one half of the tables")
    add("--fresh", type=int, metavar="N", help="draw N sets a class from unlisted tables")
    add("--seed", type=int, default=0, help="of the fresh sets")
    add("--wide", type=Path, default=os.getenv("LEPSKI_WIDE"), help="the prepared tables' folder")
    options = parser.parse_intermixed_args()
    words = set(options.words)
    if unknown := words - {*JOBS, *CLASSES}:
        parser.error(f"neither a job nor a number of columns: {', '.join(unknown)}")
    classes = [size for size in CLASSES if size in words] or CLASSES
    jobs = words & set(JOBS) or ({"faithful"} if options.fresh else {"faithful", "likelihood"})
    if options.fresh and jobs != {"faithful"}:
        parser.error("the peers have no scores on fresh sets, so only `faithful` takes --fresh")
    if "wide" in jobs and not options.wide:
        parser.error("`wide` needs its tables' folder, from --wide or LEPSKI_WIDE")

    def chosen(sets):
        return (s for s in sets if s.size_class in classes and options.half in (None, s.half))

    if options.fresh:
        draws = (itertools.islice(chosen(fresh(c, options.seed)), options.fresh) for c in classes)
        faithful(itertools.chain(*draws), options.verbose)
    elif "faithful" in jobs:
        faithful(chosen(listed()), options.verbose)
    if "likelihood" in jobs:
        likelihood(chosen(listed()), options.verbose)
    if "speed" in jobs:
        speed(chosen(listed()), options.verbose)
    if "wide" in jobs:
        wide(options.wide)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
