"""Time lepski beside its peers, and print each figure with its target as Markdown.

python benchmarks/speed.py                  # every section; wants an idle machine and 4 GB
python benchmarks/speed.py peers queries    # some of them
"""

import os

# NumPy's BLAS reads this when it loads. lepski is given its thread count call by call.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import ctypes
import multiprocessing
import platform
import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates
from timing import GRID_POINTS, LAWS, best_times, draw, duration, grid, print_header, print_row

import lepski

RULES = {"global": "global", "default": "auto"}
SIZES = (10**3, 10**6, 10**7)
# The least speed-up over the fastest peer at each of SIZES.
TARGETS = {
    ("default", 1): (2, 4, 5),
    ("default", 2): (2, 4, 12),
    ("default", 3): (3, 120),
    ("global", 1): (5, 5, 5),
    ("global", 2): (8, 10, 20),
}


def fit_and_grid(data, threads=1, **options):
    axes = grid(data.shape[1])
    return lambda: lepski.fit(data, threads=threads, **options).pdf_grid(*axes)


def judged(ratio, *, least=0.0, most=np.inf):
    target = f"≥ {least:.3g}×" if least else f"≤ {most:.3g}×"
    return f"{ratio:.3g}×", target + ("" if least <= ratio <= most else " (missed)")


def time_contestants(setup, law, rows, dimension):
    from peers import BY_DIMENSION, PEERS

    data = draw(law, rows, dimension)
    calls = {name: PEERS[name](data) for name in BY_DIMENSION[dimension]}
    rules = [rule for rule in RULES if (rule, dimension) in TARGETS]
    return setup.time(calls | {rule: fit_and_grid(data, rule=RULES[rule]) for rule in rules})


def against_peers(setup):
    title = "Fit and values on a grid, one thread: our time, and the fastest peer's over ours"
    print_header(title, "rule", "rows", *setup.laws, "target")
    contest = cache(partial(time_contestants, setup))
    for (rule, dimension), targets in TARGETS.items():
        for rows, least in zip(SIZES, targets, strict=False):
            if rows > setup.max_rows:
                continue
            cells, ratios = [], []
            for law in setup.laws:
                times = contest(law, rows, dimension)
                peer = min(set(times) - set(RULES), key=times.get)
                ratios.append(times[peer] / times[rule])
                cells.append(f"{duration(times[rule])}, {ratios[-1]:.3g}× {peer}")
            verdict = judged(min(ratios), least=least)[1]
            print_row(f"{rule}, {dimension}-D", f"{rows:,}", *cells, verdict)


def with_noise(law, rows, dimension, sd=0.45):
    clean = draw(law, rows, dimension)
    return clean, clean + np.random.default_rng(1).normal(0, sd, clean.shape), sd


def deconvolution(setup):
    rows = min(10**6, setup.max_rows)
    title = f"Deconvolution of normal noise, {rows:,} rows: its time, and that over a clean fit's"
    print_header(title, "rule", *setup.laws, "target")
    for rule, dimension in TARGETS:
        cells, costs = [], []
        for law in setup.laws:
            clean, noisy, sd = with_noise(law, rows, dimension)
            plain, deconvolved = setup.time(
                {
                    "plain": fit_and_grid(clean, rule=RULES[rule]),
                    "noise": fit_and_grid(noisy, rule=RULES[rule], noise=lepski.Normal(sd=sd)),
                }
            ).values()
            costs.append(deconvolved / plain)
            cells.append(f"{duration(deconvolved)}, {costs[-1]:.2g}×")
        print_row(f"{rule}, {dimension}-D", *cells, judged(max(costs), most=2)[1])


def against_pygmmis(setup):
    from peers import extreme_deconvolution

    rows = min(10**5, setup.max_rows)
    title = f"Deconvolution in 2-D, {rows:,} rows"
    print_header(title, "components", "pygmmis", "lepski", "speed-up", "target")
    _, noisy, sd = with_noise(setup.law, rows, 2)
    for components in (2, 10):
        calls = {
            "pygmmis": extreme_deconvolution(noisy, sd**2 * np.eye(2), components),
            "lepski": fit_and_grid(noisy, noise=lepski.Normal(sd=sd)),
        }
        # Always the wall clock, because pygmmis works in child processes.
        theirs, ours = best_times(calls, setup.budget).values()
        print_row(components, duration(theirs), duration(ours), *judged(theirs / ours, least=50))


def two_threads(setup):
    title = "Default fits on two threads: the time on one, and the gain"
    print_header(title, "columns", "rows", *setup.laws, "target, past 50 ms")
    for dimension, rows in ((1, 10**7), (2, 10**6), (3, 10**3), (3, 10**6), (8, 10**4)):
        cells, gains = [], [np.inf]
        for law in setup.laws:
            data = draw(law, min(rows, setup.max_rows), dimension)
            calls = {count: partial(lepski.fit, data, threads=count) for count in (1, 2)}
            one, two = setup.time(calls).values()
            cells.append(f"{duration(one)}, {one / two:.2f}×")
            gains += [one / two] * (one > 0.05)
        print_row(dimension, f"{len(data):,}", *cells, judged(min(gains), least=1.5)[1])


def queries(setup):
    title = "pdf at a million scattered points, one thread"
    print_header(title, "fit", "lepski", "baseline", "its time", "cost", "target")
    for dimension, name, most in ((1, "numpy.interp", 2), (2, "map_coordinates", 1)):
        density = lepski.fit(draw(setup.law, 10**5, dimension), threads=1)
        points, axes = draw(setup.law, 10**6, dimension, seed=1), grid(dimension)
        table = density.pdf_grid(*axes)
        if dimension == 1:
            points = points[:, 0]
            baseline = partial(np.interp, points, axes[0], table)
        else:
            indices = np.ascontiguousarray((points.T - axes[0][0]) / (axes[0][1] - axes[0][0]))
            baseline = partial(map_coordinates, table, indices, order=1)
        ours, theirs = setup.time({"pdf": partial(density.pdf, points), name: baseline}).values()
        cells = duration(ours), name, duration(theirs), *judged(ours / theirs, most=most)
        print_row(f"default, {dimension}-D", *cells)


def compile_bare_loop():
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-std=c++20", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        source, library = Path(__file__).with_name("floor.cpp"), f"{folder}/floor.so"
        subprocess.run([os.environ.get("CXX", "g++"), *flags, source, "-o", library], check=True)
        loop = ctypes.CDLL(library).bare_loop
    loop.argtypes = [np.ctypeslib.ndpointer(float), *[ctypes.c_size_t] * 3, ctypes.c_int]
    loop.restype = ctypes.c_double
    return loop


def against_bare_loop(setup):
    rows, loop = setup.max_rows // 16 * 16, compile_bare_loop()
    title = f"The default fit beside a bare scan and binning loop, {rows:,} rows"
    columns = "lepski", "loop", "cost", "target", "lepski's gain from two threads", "loop's gain"
    print_header(title, "fit", *columns)
    for dimension, cells in GRID_POINTS.items():
        data = draw(setup.law, rows, dimension)
        bare = partial(loop, data, rows, dimension, cells)
        np.testing.assert_allclose(bare(2), rows)
        calls = {("fit", threads): fit_and_grid(data, threads) for threads in (1, 2)}
        calls |= {("loop", threads): partial(bare, threads) for threads in (1, 2)}
        ours, ours_on_two, floor, floor_on_two = setup.time(calls).values()
        gains = f"{ours / ours_on_two:.2f}×", f"{floor / floor_on_two:.2f}×"
        cost = judged(ours / floor, most=1.5)
        print_row(f"{dimension}-D", duration(ours), duration(floor), *cost, *gains)


def megabytes(field):
    return int(re.search(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def extra_megabytes(law, rows, dimension):
    call = fit_and_grid(draw(law, rows, dimension))
    before = megabytes("VmRSS")
    call()
    return megabytes("VmHWM") - before  # Unlike ru_maxrss, this peak starts afresh in a child.


def memory(setup):
    sizes = [setup.max_rows // 100, setup.max_rows // 10, setup.max_rows]
    title = "Peak memory of the default fit beyond its input, one thread"
    print_header(title, "fit", *(f"{rows:,} rows" for rows in sizes), "target")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for dimension, most in ((1, 200), (2, 200), (3, 1000)):
            used = [pool.submit(extra_megabytes, setup.law, n, dimension).result() for n in sizes]
            target = f"≤ {most} MB" + ("" if max(used) <= most else " (missed)")
            print_row(f"{dimension}-D", *(f"{size:.0f} MB" for size in used), target)


def scaling(setup):
    from matplotlib.figure import Figure
    from peers import PEERS

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for dimension, ax in enumerate(figure.subplots(1, 3, sharey=True), start=1):
        largest = min(setup.max_rows, 10**7 if dimension < 3 else 10**6)
        sizes = [10**power for power in range(3, 8) if 10**power <= largest]
        times = [time_contestants(setup, setup.law, rows, dimension) for rows in sizes]
        for name in times[0]:
            ours = name in RULES
            color = "k" if ours else f"C{list(PEERS).index(name)}"
            style = {"color": color, "ls": "--" if name == "global" else "-"}
            label = f"lepski, {name}" if ours else name
            ax.loglog(sizes, [row[name] for row in times], marker=".", label=label, **style)
        ax.set(title=f"{dimension}-D", xlabel="rows")
        ax.grid(alpha=0.3)
        ax.legend(frameon=False)
    figure.axes[0].set_ylabel("seconds, one thread")
    figure.savefig(setup.plot, dpi=110)
    print(f"\nTime against rows is drawn in {setup.plot}.")


SECTIONS = {
    "peers": against_peers,
    "deconvolution": deconvolution,
    "pygmmis": against_pygmmis,
    "threads": two_threads,
    "queries": queries,
    "floor": against_bare_loop,
    "memory": memory,
    "scaling": scaling,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    parser.add_argument(
        "--laws",
        nargs="+",
        choices=LAWS,
        default=["mixture", "curved", "heavy"],
        help="of the rows; a table with room for one takes the first",
    )
    parser.add_argument("--max-rows", type=int, default=10**8, help="leave out larger inputs")
    parser.add_argument("--budget", type=float, default=1.0, help="seconds for each timing")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--plot", default="speed.png", help="where `scaling` draws")
    setup = parser.parse_args()
    if unknown := set(setup.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    setup.law = setup.laws[0]
    clock = time.process_time if setup.cpu_time else time.perf_counter
    setup.time = partial(best_times, budget=setup.budget, clock=clock)

    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
    packages = ["numpy", "KDE-diffusion", "KDEpy", "getdist", "arviz", "fastkde", "pygmmis"]
    print(f"{processor or platform.machine()}, {os.cpu_count()} cores.")
    print(f"Python {platform.python_version()},", ", ".join(f"{p} {version(p)}" for p in packages))
    for name in setup.sections or SECTIONS:
        SECTIONS[name](setup)


if __name__ == "__main__":
    main()
