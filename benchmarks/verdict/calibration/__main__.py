"""Simulates searches, fits the gauge to them and writes it into the package."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.verdict.calibration.fitting import fit
from benchmarks.verdict.calibration.samples import searches, simulate
from trial_ledger.analysis.skill.gauge import FILE
from trial_ledger.analysis.threads import one_thread


def main() -> None:
    with one_thread(), ProcessPoolExecutor() as pool:
        samples = [each for each in pool.map(simulate, searches()) if each.names]
    networks, histories, gains = fit(samples)
    np.savez(str(FILE), **vars(networks))
    passed = histories.passes_under > gains
    print(f"{len(gains):,} histories of {len(samples):,} searches. Now run: python -m benchmarks.verdict")
    print(f"{passed[histories.luck].mean():.1%} of those without skill passed.")


if __name__ == "__main__":
    main()
