"""Entries and series in memory, in the shape that docs/formats.md gives them."""

import numpy as np

from trial_ledger.analysis.outcomes import summarise
from trial_ledger.chain.entries import digest
from trial_ledger.reporting.report import build_illustrated_report, build_report
from trial_ledger.schemas.report import ReportOptions


def weekdays(count, start="2015-01-05"):
    return np.busday_offset(start, np.arange(count)).astype("datetime64[us]")


def noise(periods, trials, seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, (periods, trials))


class Chain:
    def __init__(self, project="p"):
        self.project, self.entries, self.series = project, [], {}

    def store(self, values):
        data = np.ascontiguousarray(values).tobytes()
        self.series[name := digest(data)] = data
        return name

    def read(self, digests):
        return ((name, self.series[name]) for name in sorted(set(digests)))

    def add(self, kind, **keys):
        seq = len(self.entries) + 1
        entry = {"kind": kind, "project": self.project, "seq": seq, "id": f"t{seq}"}
        entry |= {"recorded_at": "2026-01-01T00:00:00", **keys}
        for key in ("returns", "timestamps", "benchmark"):
            if entry.get(key) is not None:
                entry[key] = self.store(entry[key])
        self.entries.append({key: value for key, value in entry.items() if value is not None})
        return entry["id"]

    def summary(self, sharpe, **keys):
        usual = {"family": "f", "status": "complete", "observations": 1260, "periods_per_year": 252}
        return self.add("trial", **usual | {"sharpe": sharpe} | keys)

    def trial(self, returns, periods_per_year=252, **keys):
        own = (
            keys["benchmark"][:, None]
            if "benchmark" in keys
            else keys.get("risk_free_rate", 0) / periods_per_year
        )
        found = summarise(returns[:, None], own)
        figures = {"status": str(found.status[0]), "observations": len(returns), "sharpe": None}
        if figures["status"] == "complete":
            sharpe = float(found.sharpe[0] * np.sqrt(periods_per_year))
            figures |= {"sharpe": sharpe, "skew": float(found.skew[0]), "kurtosis": float(found.kurtosis[0])}
        return self.summary(**figures | keys, returns=returns, periods_per_year=periods_per_year)

    def trials(self, matrix, **keys):
        return [
            self.trial(column, **{"params": {"n": number}} | keys) for number, column in enumerate(matrix.T)
        ]

    def report(self, **options):
        return build_report(self.project, iter(self.entries), self.read, ReportOptions(**options))

    def family(self, **options):
        return self.report(**options).families[0]

    def illustrated(self, **options):
        return build_illustrated_report(self.project, iter(self.entries), self.read, ReportOptions(**options))
