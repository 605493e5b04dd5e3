"""Simulates searches, fits the gauge to them and writes it into the package."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.verdict.calibration.fitting import fit
from benchmarks.verdict.calibration.samples import kept, searches
from benchmarks.verdict.workers import workers
from trial_ledger.analysis.skill.gauge import FILE


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdict.calibration", description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the simulations; empty it after changing the clues")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with workers() as pool:
        samples = [each for each in pool.map(partial(kept, folder), searches()) if each.names]
    networks, histories, gains = fit(samples)
    np.savez(str(FILE), **vars(networks))
    passed = histories.passes_under > gains[1]
    print(f"{len(passed):,} histories of {len(samples):,} searches. Now run: python -m benchmarks.verdict")
    print(f"{passed[histories.luck].mean():.1%} of those without skill passed.")


if __name__ == "__main__":
    main()
