"""Simulates searches, fits the gauge to them and writes it into the package."""

import argparse
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.verdict.calibration.fitting import fit
from benchmarks.verdict.calibration.samples import Sample, Search, searches, simulate
from trial_ledger.analysis.skill.gauge import FILE
from trial_ledger.analysis.threads import one_thread
from trial_ledger.settings import write_whole


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdict.calibration", description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the simulations; empty it after changing the clues")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with one_thread(), ProcessPoolExecutor() as pool:
        samples = [each for each in pool.map(partial(kept, folder), searches()) if each.names]
    networks, histories, gains = fit(samples)
    np.savez(str(FILE), **vars(networks))
    passed = histories.passes_under > gains[1]
    print(f"{len(passed):,} histories of {len(samples):,} searches. Now run: python -m benchmarks.verdict")
    print(f"{passed[histories.luck].mean():.1%} of those without skill passed.")


def kept(folder: Path, search: Search) -> Sample:
    file = folder / f"{search.name}-{search.percent}{'-shuffled' * search.shuffled}.pickle"
    if not file.exists():
        write_whole(file, [pickle.dumps(simulate(search))])
    return pickle.loads(file.read_bytes())


if __name__ == "__main__":
    main()
