"""Each sample gives its answer through `check`, and the same trials through `import` and the upload."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from tests.importers.tables import MANIFEST, RETURNS, SAMPLES
from tests.support import run_cli
from trial_ledger import limits
from trial_ledger.api.routes import uploads
from trial_ledger.cli.main import app
from trial_ledger.errors import InvalidInput
from trial_ledger.importers import read_trials

READABLE = [sample for sample in MANIFEST if "refuse" not in sample["expect"]]
REFUSALS = [(sample, sample["options"], sample["expect"]) for sample in MANIFEST if sample not in READABLE]
REFUSALS += [(sample, {}, sample["without_options"]) for sample in MANIFEST if "without_options" in sample]


def flags(options):
    return [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def upload(api, project, name, content=None, **options):
    content = (SAMPLES / name).read_bytes() if content is None else content
    return api.post(f"/v1/projects/{project}/imports", params=options, files={"file": (name, content)})


@pytest.mark.parametrize("sample", READABLE, ids=lambda sample: sample["file"])
def test_check_gives_the_answer_of_the_manifest(sample):
    report = json.loads(command("check", SAMPLES / sample["file"], "--json", *flags(sample["options"])))
    expected, (family,) = sample["expect"], report["families"]
    best = family["best"]
    assert report["trials"] == report["reading"]["trials"] == expected["trials"]
    assert {status: count for status, count in family["statuses"].items() if count} == expected["statuses"]
    assert best["name"] == expected["best"]
    assert best["sharpe"] == pytest.approx(expected["best_sharpe"], abs=1e-6)
    assert best["periods_per_year"] == report["reading"]["periods_per_year"] == expected["periods_per_year"]
    assert best["observations"] == expected.get("best_observations", expected["observations"])
    assert report["reading"]["observations"] == expected["observations"]
    if "best_params" in expected:
        assert best["params"] == expected["best_params"]


@pytest.mark.parametrize(
    ("sample", "options", "expected"), REFUSALS, ids=[case[0]["file"] for case in REFUSALS]
)
def test_check_refuses_with_the_cause(sample, options, expected):
    with pytest.raises(InvalidInput) as caught:
        command("check", SAMPLES / sample["file"], *flags(options))
    assert any(word.lower() in str(caught.value).lower() for word in expected["mention_any"])


def test_a_refusal_is_one_plain_line():
    done = run_cli("check", "-", input=(SAMPLES / "refuse_error_cell.csv").read_text())
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("\n") == 1
    assert "'#DIV/0!' in column 'mom_15', line 139" in done.stderr


def test_check_first_says_how_it_read_and_leaves_no_trace(home):
    arguments = ["-X", "importtime", "-m", "trial_ledger", "check", SAMPLES / "monthly_with_benchmark.csv"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    reading = done.stdout.split("\n\n")[0]
    for fact in ("Returns as fractions", "monthly", "6, of up to 120 returns", "'Benchmark'", "--benchmark"):
        assert fact in reading
    assert not home.exists()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"sqlalchemy", "fastapi", "pandas", "pyarrow", "httpx", "scipy.stats"}


def test_check_subtracts_a_benchmark(tmp_path):
    RETURNS.to_csv(file := tmp_path / "a.csv")
    excess = RETURNS[["s0", "s1"]].sub(RETURNS["s2"], axis=0)
    report = json.loads(command("check", file, "--json", "--benchmark", "s2"))
    assert report["families"][0]["best"]["sharpe"] == pytest.approx(
        (excess.mean() / excess.std()).max() * 252**0.5
    )


def test_names_stay_text_in_the_terminal_and_on_the_page(tmp_path):
    file, page = tmp_path / "a.csv", tmp_path / "a.html"
    file.write_text(
        "\x1b]0;title\x07\n" + RETURNS.add_prefix("\x1b[2J<script>").assign(**{"\x9b2J": "x"}).to_csv(),
        "utf-8",
    )
    assert not set(command("check", file, "--html", page)) & set("\x1b\x07\x9b")
    assert "&lt;script&gt;s" in page.read_text("utf-8")
    with pytest.raises(InvalidInput, match="overwrite"):
        command("check", file, "--html", file)


def test_upload_and_import_record_the_same_trials_once(api, database_url):
    total = 0
    for sample in READABLE:
        name, options, expected = sample["file"], sample["options"], sample["expect"]
        answer = upload(api, "samples", name, family=name, **options)
        assert (answer.status_code, answer.json()["new"]) == (201, expected["trials"]), answer.text
        stored = api.get("/v1/projects/samples/trials", params={"family": name}).json()["trials"]
        flagged = {trial["name"]: trial["status"] for trial in stored if trial["status"] != "complete"}
        assert flagged == expected.get("flagged", {})
        where = ["--project", "samples", "--family", name, "--database", database_url]
        again = json.loads(command("import", SAMPLES / name, *where, *flags(options), "--json"))
        total += expected["trials"]
        assert (again["new"], again["repeats"]) == (0, expected["trials"])
        assert again["receipt"]["project_trials"] == total


def test_import_says_how_many_trials_were_new(shared_server, tmp_path):
    file = tmp_path / "a.csv"
    where = ["--project", "imported", "--family", "f", "--url", shared_server.url]
    RETURNS[["s0", "s1"]].to_csv(file)
    assert "2 new trials" in command("import", file, *where)
    RETURNS.to_csv(file)
    said = " ".join(command("import", file, *where).split())
    assert "1 new trial " in said
    assert "already had 2" in said


def test_a_refused_upload_stores_nothing(api):
    absurd = RETURNS.assign(s2=RETURNS["s2"].mask(RETURNS.index == "2022-02-01", 1e12)).to_csv()
    assert (
        "Nothing was imported. Trial 's2'" in upload(api, "p", "a.csv", absurd, family="f").json()["detail"]
    )
    assert upload(api, "p", "unmarked_percent.csv", family="f").status_code == 422
    in_the_form = api.post(
        "/v1/projects/p/imports?family=f", data={"values": "log"}, files={"file": RETURNS.to_csv()}
    )
    assert "go in the URL" in in_the_form.json()["detail"]
    assert api.get("/v1/projects").json()["projects"] == []
    assert [upload(api, "p", "wide_returns.csv", family="f").status_code for _ in range(2)] == [201, 200]


def test_upload_from_swagger_ui(page, shared_server):
    page.goto(f"{shared_server.url}/docs")
    route = page.locator(".opblock", has_text="/imports")
    route.locator(".opblock-summary-control").click()
    route.get_by_placeholder("project").fill("swagger-upload")
    route.locator("input[type=file]").set_input_files(SAMPLES / "weekly_returns.xlsx")
    with page.expect_response(lambda response: "/imports" in response.url) as caught:
        route.get_by_role("button", name="Execute").click()
    assert caught.value.status == 201
    assert (caught.value.json()["new"], caught.value.json()["reading"]["periods_per_year"]) == (7, 52)


def test_a_negative_sharpe_keeps_its_sign_where_the_output_is_ascii(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert " -0.35 " in run_cli("check", SAMPLES / "weekly_returns.xlsx").stdout


def test_uploads_take_turns_in_a_short_queue_while_logging_goes_on(api, monkeypatch):
    entered, release = threading.Semaphore(0), threading.Event()

    def held(*arguments):
        entered.release()
        release.wait(60)
        return read_trials(*arguments)

    monkeypatch.setattr(uploads, "read_trials", held)
    with ThreadPoolExecutor(count := limits.WAITING_UPLOADS + 1) as pool:
        sent = [
            pool.submit(upload, api, "p", "a.csv", RETURNS.to_csv(), family=f"f{n}") for n in range(count)
        ]
        try:
            assert all(entered.acquire(timeout=60) for _ in range(limits.CONCURRENT_UPLOADS))
            assert api.post("/v1/projects/p/trials", json={"family": "f", "status": "failed"}).is_success
            refused = next(as_completed(sent, timeout=60)).result()
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
            assert f"{limits.WAITING_UPLOADS} uploads are waiting" in refused.text
            # A body that was read would be refused for having no file.
            assert api.post("/v1/projects/p/imports?family=f", data={"a": "b"}).status_code == 503
            assert not entered.acquire(timeout=0.2)
        finally:
            release.set()
    assert sorted(answer.result().status_code for answer in sent) == [201] * (count - 1) + [503]
    assert upload(api, "p", "a.csv", RETURNS.to_csv(), family="later").status_code == 201


def test_the_version():
    assert command("--version") == f"trial-ledger {version('trial-ledger')}\n"


def test_a_files_name_or_an_export_in_the_place_of_results_is_explained(api):
    named = api.post("/v1/projects/p/imports?family=f", files={"file": (None, "results.csv")})
    assert (named.status_code, "file=@" in named.text) == (422, True)
    api.post("/v1/projects/p/trials", json={"family": "f", "status": "failed"})
    with pytest.raises(InvalidInput, match="verify FILE --recompute"):
        read_trials(api.get("/v1/projects/p/export").content, "p.jsonl")
