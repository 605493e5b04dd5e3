import numpy as np
import optuna
import pandas as pd
import pytest
from optuna import samplers
from optuna.storages.journal import JournalFileBackend, JournalStorage

from trial_ledger import InvalidInput, Ledger
from trial_ledger.integrations.optuna import import_study, optimize

DAYS = pd.bdate_range("2022-01-03", periods=100)
SAMPLE = {"observations": 100, "periods_per_year": 252}


def returns_of(trial):
    return pd.Series(np.random.default_rng(trial.suggest_int("n", 1, 3)).normal(0, 0.01, 100), DAYS)


def eventful(trial):
    returns = returns_of(trial)
    if trial.number == 1:
        trial.report(99, step=0)
        raise optuna.TrialPruned
    if trial.number == 2:
        raise KeyError("no data")
    return returns


@pytest.mark.parametrize(("direction", "sign"), [("maximize", 1), ("minimize", -1)])
def test_every_trial_counts_though_parameters_repeat(direction, sign):
    ledger, study = Ledger("p"), optuna.create_study(direction=direction)
    optimize(ledger, study, eventful, n_trials=12, n_jobs=2, catch=KeyError, dataset="us")
    (family,) = ledger.report().families
    assert (family.family, family.trials, family.verdict.search) == ("optuna", 12, "adaptive")
    assert (family.statuses["pruned"], family.statuses["failed"]) == (1, 1)
    assert family.best.sharpe == pytest.approx(sign * study.best_value)


def test_an_error_that_ends_the_study_is_counted():
    with pytest.raises(KeyError):
        optimize("p", optuna.create_study(), eventful, n_trials=9)
    assert [trial.status for trial in Ledger("p").trials()] == ["complete", "pruned", "failed"]


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_the_sampler_decides_the_kind_of_search():
    for number, (sampler, search) in enumerate(
        [
            (samplers.RandomSampler(), "fixed"),
            (samplers.GridSampler({"n": [1, 2]}), "fixed"),
            (samplers.PartialFixedSampler({"n": 1}, samplers.RandomSampler()), "fixed"),
            (samplers.PartialFixedSampler({"n": 1}, samplers.TPESampler()), "adaptive"),
            (samplers.NSGAIISampler(), "adaptive"),
        ]
    ):
        optimize("p", optuna.create_study(study_name=f"s{number}", sampler=sampler), returns_of, n_trials=1)
        assert Ledger("p").trials(family=f"s{number}")[0].search == search


def test_numbers_dicts_and_trials_that_bypass_the_objective():
    ledger, study = Ledger("p"), optuna.create_study(direction="minimize")
    study.tell(study.ask(), -0.7)
    study.ask()
    values = iter([-1.5, float("nan"), -float("inf")])
    optimize(ledger, study, lambda trial: next(values), n_trials=3, **SAMPLE)
    ledger.flush()
    assert {trial.name: trial.sharpe for trial in ledger.trials()} == {
        "trial 0": 0.7,
        "trial 2": 1.5,
        "trial 3": None,
        "trial 4": None,
    }
    both = optuna.create_study(study_name="both", directions=["maximize", "minimize"])
    optimize(ledger, both, lambda trial: {"returns": returns_of(trial), "value": (1, 2)}, n_trials=1)
    assert (both.trials[0].values, ledger.trials(family="both")[0].observations) == ([1, 2], 100)


@pytest.mark.parametrize("kind", ["sql", "journal"])
def test_import_adds_only_what_is_new(kind, tmp_path):
    def storage():
        path = tmp_path / "study"
        return f"sqlite:///{path}" if kind == "sql" else JournalStorage(JournalFileBackend(str(path)))

    ledger = Ledger("p")
    study = optuna.create_study(study_name="s", storage=storage(), direction="maximize")
    optimize(ledger, study, returns_of, n_trials=2)
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
    study.tell(study.ask(), state=optuna.trial.TrialState.PRUNED)
    study.ask()
    study.enqueue_trial({"x": 0.5})
    stored = optuna.load_study(study_name="s", storage=storage())
    with pytest.raises(InvalidInput, match="observations"):
        import_study(ledger, stored)
    with pytest.raises(InvalidInput, match="'sharp'"):
        import_study(ledger, stored, metric="sharp", **SAMPLE)
    first, second = (import_study(ledger, stored, **SAMPLE) for _ in range(2))
    assert (first.recorded, first.retried, second.recorded, ledger.report().trials) == (5, 2, 0, 7)
    assert ledger.trials()[2].sharpe == stored.trials[2].value


def test_a_bare_number_is_not_taken_for_a_sharpe_ratio_and_still_counts():
    with pytest.raises(InvalidInput, match="returned a number"):
        optimize("p", optuna.create_study(), lambda trial: 12.5, n_trials=3)
    assert [trial.status for trial in Ledger("p").trials()] == ["failed"]


def test_a_copied_study_counts_once_and_a_resumed_one_counts_in_full():
    first, copy = optuna.create_study(study_name="first"), optuna.create_study(study_name="copy")
    optimize("p", first, returns_of, n_trials=3)
    copy.add_trials(first.trials)
    assert import_study("p", copy, **SAMPLE).recorded == 0
    optimize("another", first, returns_of, n_trials=1)
    assert (len(Ledger("p").trials()), len(Ledger("another").trials())) == (3, 4)


def strong(trial):
    return 6 + trial.suggest_int("n", 1, 3)


def test_a_fixed_sampler_does_not_overrule_a_ledger_that_says_adaptive():
    ledger = Ledger("p", search="adaptive")
    logged, plain = (optuna.create_study(sampler=samplers.RandomSampler()) for _ in range(2))
    optimize(ledger, logged, returns_of, n_trials=1)
    plain.optimize(strong, n_trials=1)
    import_study(ledger, plain, **SAMPLE)
    assert [trial.search for trial in ledger.trials()] == ["adaptive", "adaptive"]


@pytest.mark.parametrize(("steered", "search"), [(0, "fixed"), (2, "adaptive")])
def test_a_grid_does_not_vouch_for_the_trials_before_it(steered, search):
    study = optuna.create_study()
    study.optimize(strong, n_trials=steered)
    study.sampler = samplers.GridSampler({"n": [1, 2, 3]})
    study.optimize(strong)
    import_study("p", study, **SAMPLE)
    assert {trial.search for trial in Ledger("p").trials()} == {search}


@pytest.mark.parametrize(
    ("benchmark", "outcome"), [(None, "beats_luck"), (pd.Series(0.001, DAYS), "cannot_tell")]
)
def test_an_import_does_not_pass_against_zero_in_place_of_its_benchmark(benchmark, outcome):
    study = optuna.create_study(direction="maximize")
    study.optimize(strong, n_trials=3)
    import_study("p", study, benchmark=benchmark, **SAMPLE)
    report = Ledger("p").report()
    assert (report.trials, report.verdict.outcome) == (3, outcome)


def test_a_metric_may_be_a_numpy_number():
    study = optuna.create_study()
    study.optimize(lambda trial: trial.set_user_attr("sharpe", np.float32(1.5)) or 0, n_trials=1)
    import_study("p", study, metric="sharpe", **SAMPLE)
    assert Ledger("p").trials()[0].sharpe == 1.5
