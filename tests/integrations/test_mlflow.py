import pytest

from trial_ledger import InvalidInput, Ledger, NotFound

SAMPLE = {"observations": 1260, "periods_per_year": 252}


def test_an_experiment_is_imported_once(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "true")
    monkeypatch.chdir(tmp_path)
    from mlflow import MlflowClient

    from trial_ledger.integrations.mlflow import import_experiment

    client = MlflowClient(uri := f"sqlite:///{tmp_path / 'mlflow.db'}")
    experiment = client.create_experiment("sma")
    parent = client.create_run(experiment, start_time=1).info.run_id
    endings = [
        (0.4, "FINISHED"),
        (0.4, "FINISHED"),
        (1.1, "FINISHED"),
        (9.0, "KILLED"),
        (float("nan"), "FINISHED"),
    ]
    ids = []
    for place, (sharpe, status) in enumerate(endings):
        run = client.create_run(experiment, 1000 + place, {"mlflow.parentRunId": parent}, run_name="same")
        ids.append(id := run.info.run_id)
        client.log_param(id, "fast", 10)
        client.log_param(id, "kind", "ema")
        client.log_metric(id, "sharpe", sharpe)
        client.set_terminated(id, status)
    client.delete_run(ids[2])

    ledger = Ledger("p")
    with pytest.raises(NotFound):
        import_experiment(ledger, "smaa", tracking_uri=uri, **SAMPLE)
    with pytest.raises(InvalidInput, match=r"among: \['sharpe'\]"):
        import_experiment(ledger, "sma", tracking_uri=uri, metric="sr", **SAMPLE)
    first, second = (import_experiment(ledger, "sma", tracking_uri=uri, **SAMPLE) for _ in range(2))
    assert (first.recorded, second.recorded, second.retried) == (5, 0, 5)
    assert [trial.sharpe for trial in ledger.trials()] == [0.4, 0.4, 1.1, None, None]
    (family,) = ledger.report().families
    assert (family.family, family.trials, family.best.params) == ("sma", 5, {"fast": 10, "kind": "ema"})

    import_experiment("q", "sma", tracking_uri=uri, benchmark=[0.01, -0.01], **SAMPLE)
    report = Ledger("q").report()
    assert (report.trials, report.verdict.outcome == "beats_luck") == (5, False)
    assert Ledger("q").trials()[0].note.startswith("Its benchmark was not applied")
