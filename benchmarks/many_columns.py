"""Scores the default fit past three columns, on simulated laws and one thread.

speed  CPU time to fit 200,000 rows of 8 columns and to score 50,000 more, over that of
       scikit-learn's GaussianMixture(20), and the gain over it in held-out nats a row
noise  the gain over pygmmis in the log-likelihood of clean held-out rows. Its number of components
       is the best on those very rows.
"""

import argparse
import time

import numpy as np
from scipy import special, stats

import lepski

SIZES = [(2000, 4, False), (3000, 6, True), (3000, 10, False)]  # Rows, columns, error bars.


def draw(law, rows, columns, rng):
    """Rows of a law that depends only on its name and its number of columns."""
    fixed = np.random.default_rng(100 + columns)
    z = rng.normal(size=(rows, columns))
    if law == "normal":
        return z @ (np.eye(columns) / 2 + fixed.normal(size=(columns, columns)) / columns**0.5)
    if law == "clusters":
        centres = 1.5 * fixed.normal(size=(6, columns))
        shapes = 0.6 * np.eye(columns) + fixed.normal(size=(6, columns, columns)) / columns
        label = rng.integers(6, size=rows)
        return centres[label] + np.einsum("ni,nij->nj", z, shapes[label])
    if law == "curved":
        return z + np.roll(z, 1, axis=1) ** 2 * (np.arange(columns) % 2)
    if law == "skewed":
        return rng.gamma(2, size=z.shape).cumsum(axis=1)
    return z / np.sqrt(rng.chisquare(5, size=(rows, 1)) / 5)


def timed(call, *arguments, **options):
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def speed():
    from sklearn.mixture import GaussianMixture

    print("| law | fit | logpdf | gain |\n| --- | --- | --- | --- |")
    for law in "normal", "clusters", "curved", "skewed":
        rows, held = np.split(draw(law, 250_000, 8, np.random.default_rng(0)), [200_000])
        peer, peer_fit = timed(GaussianMixture(20, random_state=0).fit, rows)
        ours, our_fit = timed(lepski.fit, rows, threads=1)
        peer_scores, peer_query = timed(peer.score_samples, held)
        our_scores, our_query = timed(ours.logpdf, held)
        gain = np.mean(our_scores - peer_scores)
        print(f"| {law} | {our_fit / peer_fit:.2f} | {our_query / peer_query:.1f} | {gain:+.2f} |")


def pygmmis_score(noisy, sd, components, held):
    import pygmmis

    np.random.seed(0)  # noqa: NPY002 - its k-means start takes no generator.
    model = pygmmis.GMM(K=components, D=noisy.shape[1])
    covariances = sd[..., None] ** 2 * np.eye(noisy.shape[1])
    rng = np.random.RandomState(0)
    pygmmis.fit(model, noisy, covar=covariances, init_method="kmeans", w=1e-3, rng=rng)
    logs = [
        np.log(weight) + stats.multivariate_normal(mean, covariance).logpdf(held)
        for weight, mean, covariance in zip(model.amp, model.mean, model.covar, strict=True)
    ]
    return special.logsumexp(logs, axis=0).mean()


def noise():
    print("| law |", *(f"{rows:,} x {columns} |" for rows, columns, _ in SIZES))
    print("| --- |" + " --- |" * len(SIZES))
    for law in "normal", "clusters", "curved", "skewed", "heavy":
        gains = []
        for rows, columns, bars in SIZES:
            rng = np.random.default_rng(0)
            clean = draw(law, rows + 3000, columns, rng)
            clean, held = np.split(clean / clean.std(axis=0), [rows])
            sd = rng.uniform(0.1, 0.6, clean.shape) if bars else np.full(columns, 0.4)
            noisy = clean + sd * rng.normal(size=clean.shape)
            ours = lepski.fit(noisy, lepski.Normal(sd=sd), threads=1).logpdf(held).mean()
            gains.append(ours - max(pygmmis_score(noisy, sd, k, held) for k in (1, 2, 4, 6, 10)))
        print(f"| {law} |", *(f"{gain:+.2f} |" for gain in gains), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["speed", "noise"])
    {"speed": speed, "noise": noise}[parser.parse_args().table]()
