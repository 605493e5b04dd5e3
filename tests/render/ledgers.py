"""Projects that are hard to show."""

import numpy as np

from trial_ledger.schemas.records import BenchmarkIn, DeclarationIn, LiveReturnsIn, PlanIn, SelectionIn
from trial_ledger.services.recording import record_trials
from trial_ledger.services.records import record

SCRIPT = '"><img src=x onerror=alert(1)><script>alert(1)<\\script>'
MARKUP = "</text></svg></style><b id=injected>{{7*7}} [red] $x$ &amp;"
ESCAPES = "\x1b[31mred\x1b]0;title\x07\x9b2J\r\nnext\u202egnp.exe"
HEBREW = "אסטרטגיית מומנטום 10"
LONG = "W" * 190
HOSTILE_PROJECT = f"{SCRIPT} ?#%41 {HEBREW}"


def weekdays(count, start="2020-01-01"):
    return np.busday_offset(start, np.arange(count), roll="forward").astype(str).tolist()


def noise(count, days=300, seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, (count, days))


def summary(sharpe, **fields):
    return {"family": "f", "sharpe": float(sharpe), "observations": 1260, "periods_per_year": 252, **fields}


def log(services, project, trials):
    assert not record_trials(services.database, project, trials).refused


def degenerate():
    """By name, the trials of families that lack what some plot or figure needs."""
    daily = {"family": "f", "periods_per_year": 252}
    minutes = np.arange("2024-01-02T09:30", "2024-01-02T14:30", dtype="M8[m]").astype(str).tolist()
    return {
        "one summary": [summary(1.4)],
        "one series": [{**daily, "returns": noise(1)[0]}],
        "summaries": [summary(np.sin(window / 9), params={"window": window}) for window in range(5, 65)],
        "equal": [summary(0, name=str(number), params={"n": number}) for number in range(3)],
        "all flat": [{**daily, "name": str(number), "returns": [0.0] * 50} for number in range(3)],
        "all failed": [{"family": "f", "status": "failed", "params": {"n": number}} for number in range(3)],
        "all losing": [
            {**daily, "returns": row - 0.02, "params": {"kind": f"estimator number {number}"}}
            for number, row in enumerate(noise(8))
        ],
        "two periods": [{**daily, "returns": row} for row in noise(4, days=2)],
        "huge": [summary(1e6, params={"rate": 1e-9}), summary(-1e6, params={"rate": 1e300})],
        "soaring": [{**daily, "returns": row + 0.03} for row in noise(3)],
        "minutes": [
            {**daily, "periods_per_year": 98_280, "returns": row / 99, "timestamps": minutes}
            for row in noise(5)
        ],
        "ragged": [
            {"family": "f", "returns": row[30 * number :], "timestamps": weekdays(300)[30 * number :]}
            for number, row in enumerate(noise(6))
        ],
    }


def record_hostile(services):
    """A project with markup, escape sequences, and very long and right-to-left text in every field."""
    project, labels = HOSTILE_PROJECT, [SCRIPT, MARKUP, HEBREW, LONG]
    texts = [*labels, ESCAPES, "動量策略" * 30]
    record(services, project, PlanIn(hypothesis=MARKUP + ESCAPES, budget=10, holdout_start="2020-10-01"))
    record(services, project, BenchmarkIn(name=MARKUP, risk_free_rate=0.01))
    returns = noise(36)
    returns[4] += 0.003
    trials = [
        {
            "id": f"../{number}?{MARKUP}",
            "family": labels[number % 4] if number >= 24 else MARKUP,
            "name": texts[number % 6] + str(number),
            "params": {MARKUP: texts[number % 6], LONG: texts[number // 6]},
            "note": f"{SCRIPT}\n{ESCAPES}",
            "tags": labels,
            **dict.fromkeys(["dataset", "universe", "author", "code_version"], labels[number % 4]),
            "returns": row,
            "timestamps": weekdays(300),
        }
        for number, row in enumerate(returns)
    ]
    log(services, project, trials)
    record(services, project, DeclarationIn(family=LONG, count=3, reason=SCRIPT))
    record(services, project, SelectionIn(id=SCRIPT, trial=trials[4]["id"], note=MARKUP))
    live = LiveReturnsIn(
        selection=SCRIPT, returns=noise(1)[0] - 0.002, timestamps=weekdays(300, "2099-01-01")
    )
    record(services, project, live)


def record_split(services):
    """A search cut into families of one, of which `lucky` passes alone. In `carried` another is real."""
    families = [summary(0, family=f"idea {number}", search="fixed") for number in range(60)]
    lucky, real = summary(1, family="lucky", search="fixed"), summary(4, family="real", search="fixed")
    log(services, "split", [*families, lucky])
    log(services, "carried", [*families, lucky, real])
