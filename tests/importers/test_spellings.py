"""A table as people save or type it gives what the clean one gives, or a message with the cause."""

import pandas as pd
import pytest

from tests.importers.tables import EQUITY, RETURNS, SIZES, assert_holds, read, refusal, returns_frame, saved

WIDE = returns_frame(trials=70)  # wide enough to be parsed in bulk
WIDE.iloc[:7, 0] = WIDE.iloc[:3, 1] = WIDE.iloc[-4:, -1] = WIDE.iloc[20, 5] = None


def with_line(text, at, line):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


def markdown(frame):
    rows = [f"| {row} |" for row in frame.to_csv(sep="|").replace("|", " | ").splitlines()]
    return "\n".join(["```", rows[0], "|:--" * (frame.shape[1] + 1) + "|", *rows[1:], "```"])


SAVINGS = {
    "plain": lambda f: f.to_csv(),
    "tabs": lambda f: f.to_csv(sep="\t"),
    "semicolons": lambda f: f.to_csv(sep=";"),
    "decimal comma": lambda f: f.to_csv(sep=";", decimal=","),
    "quoted decimal comma": lambda f: f.to_csv(decimal=","),
    "spaces": lambda f: f.to_csv(sep=" ", na_rep="nan").replace(" ", "   "),
    "space after comma": lambda f: f.to_csv().replace(",", ", "),
    "all quoted": lambda f: f.to_csv(quoting=1),
    "NaN spelled": lambda f: f.to_csv(na_rep="#N/A"),
    "utf-16": lambda f: f.to_csv(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "old line ends": lambda f: f.to_csv(lineterminator="\r"),
    "separator line": lambda f: "sep=;\n" + f.to_csv(sep=";"),
    "markdown": markdown,
    "exponents": lambda f: f.to_csv(float_format="%.9E"),
    "plus signs": lambda f: f.to_csv(float_format="%+.6f"),
    "percent signs": lambda f: f.to_csv(float_format=lambda x: f"{x:.4%}"),
    "German percent": lambda f: f.to_csv(
        sep=";", float_format=lambda x: f"{100 * x:.4f} %".replace(".", ",")
    ),
    "brackets": lambda f: f.to_csv(float_format=lambda x: f"({-x})" if x < 0 else str(x)),
    "typographic minus": lambda f: f.to_csv(float_format=lambda x: f"{x:f}".replace("-", "−")),
    "newest first": lambda f: f[::-1].to_csv(),
    "shuffled": lambda f: f.sample(frac=1, random_state=1).to_csv(),
    "index column": lambda f: f.reset_index().to_csv(),
    "index saved twice": lambda f: f.reset_index().reset_index(names="Unnamed: 0").to_csv(),
    "dates last": lambda f: f.assign(date=f.index).to_csv(index=False),
    "dates across": lambda f: f.T.to_csv(),
    "R's header": lambda f: f.to_csv(index_label=False),
    "empty columns": lambda f: f.to_csv().replace("\n", ",,\n,").join([",", ""]),
    "empty rows": lambda f: f.to_csv().replace("\n", "\n\n"),
    "titles": lambda f: "Sweep, second try\nFrom,2022-01-03\nCosts,1\nCapital,10000\n" + f.to_csv(),
    "padded titles": lambda f: "Sweep,,,\nStart:,2022-01-03,End:,2022-03-25\n,,,\n" + f.to_csv(),
    "group names": lambda f: ",Returns,,\n" + f.to_csv(),
    "units": lambda f: with_line(f.to_csv(), 1, ",-" * f.shape[1]),
    "totals": lambda f: pd.concat([f, f.agg(["sum", "mean", "std"])]).to_csv(),
    "totals without a label": lambda f: f.to_csv() + "".join(f",{x}" for x in f.sum()),
    "Sharpe below": lambda f: f.to_csv() + "\nSharpe (252 days)" + ",1.2" * f.shape[1],
    "note below": lambda f: f.to_csv() + '\n"Source: desk, 2022"\nnet of costs\n',
    "text column": lambda f: f.assign(Checked="yes").to_csv(),
    "remark with a line break": lambda f: f.assign(Notes=["two\nlines"] + [None] * (len(f) - 1)).to_csv(),
    "a row twice": lambda f: pd.concat([f, f[-2:]]).to_csv(),
    "xlsx": lambda f: saved(f, "excel", startrow=3, startcol=2),
    "parquet": lambda f: saved(f, "parquet"),
    "parquet of text": lambda f: saved(f.astype("string").set_axis(f.index.astype(str)), "parquet"),
}


@pytest.mark.parametrize("frame", [RETURNS, WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_every_way_of_saving_gives_the_same_trials(saving, frame):
    assert_holds(read(SAVINGS[saving](frame)), frame)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y年%m月%d日", "%Y-%m-%dT%H:%M:%SZ"),
        *("%m/%d/%Y 12:00:00 AM", "%Y-%m-%d 02:00:00+02:00", "%Y-%m-%d 00:00:00.000000000", "%Y%m%d 00:00"),
    ],
)
def test_dates_in_any_spelling(spelling):
    assert_holds(read(RETURNS.to_csv(date_format=spelling)), RETURNS)


@pytest.mark.parametrize("name", ["Date", None, "Handelstag"])
@pytest.mark.parametrize("unit", ["serial", "1s", "1ms", "1ns"])
def test_dates_as_numbers(unit, name):
    start, step = ("1899-12-30", "1D") if unit == "serial" else ("1970-01-01", unit)
    numbers = ((RETURNS.index - pd.Timestamp(start)) // pd.Timedelta(step)).rename(name)
    assert_holds(read(RETURNS.set_axis(numbers).to_csv()), RETURNS)


@pytest.mark.parametrize("spelling", ["%Y-%m", "%Y%m", "%b %Y", "%b-%y", "%m/%Y", "%d/%m/%Y", "%m/%d/%Y"])
def test_months_in_any_spelling(spelling):
    frame = returns_frame(dates=pd.date_range("2019-01-01", periods=36, freq="MS", name="Month"))
    imported = read(frame.to_csv(date_format=spelling))
    assert_holds(imported, frame)
    assert imported.reading.periods_per_year == 12


@pytest.mark.parametrize(("period", "rate"), [("W", 52), ("Q", 4), ("Y", 1)])
def test_pandas_periods(period, rate):
    frame = returns_frame(dates=pd.period_range("1990", periods=30, freq=period, name="date"))
    assert read(frame.to_csv()).reading.periods_per_year == rate


def test_dates_in_several_columns():
    frame = returns_frame(dates=pd.date_range("2022-01-03", periods=100, freq="h"))
    at = frame.index
    assert_holds(read(frame.assign(Date=at.date, Time=at.time).to_csv(index=False)), frame)
    assert_holds(read(saved(frame.assign(Date=at.date, Time=at.time), "excel", index=False)), frame)
    at = RETURNS.index
    assert_holds(read(RETURNS.assign(Year=at.year, Month=at.month, Day=at.day).to_csv(index=False)), RETURNS)


@pytest.mark.parametrize(("order", "rate"), [("day-first", 12), ("month-first", 365)])
def test_the_date_order_settles_twelve_months_or_twelve_days(order, rate):
    text = returns_frame(dates=pd.date_range("2023", periods=12, freq="MS")).to_csv(date_format="%d/%m/%Y")
    assert f"--date-order {order}" in refusal(text)
    assert read(text, date_order=order).reading.periods_per_year == rate


@pytest.mark.parametrize(
    "spelling",
    [
        lambda x: f"{x:,.2f}",
        lambda x: f"${x:,.2f}",
        lambda x: f"{x:,.2f} USD".replace(",", "'"),
        lambda x: f"{x:_.2f} €".replace(".", ",").replace("_", "."),
        lambda x: f"{x:_.2f}".replace(".", ",").replace("_", "\xa0"),
    ],
)
@pytest.mark.parametrize("separator", ",;")
def test_money_in_any_spelling(spelling, separator):
    assert_holds(read(EQUITY.to_csv(sep=separator, float_format=spelling)), EQUITY, "equity")


@pytest.mark.parametrize("trials", [3, 30])
def test_a_mark_that_may_be_either_is_asked_about(trials):
    frame = (1000 * (1 + returns_frame(trials)).cumprod()).round()
    text = frame.to_csv(sep=";", float_format=lambda x: f"{x:_.0f}".replace("_", "."))
    assert "--decimal comma" in refusal(text)
    assert_holds(read(text, decimal="comma"), frame, "equity")
    assert_holds(read(frame.to_csv(float_format=lambda x: f"{x:,.0f}")), frame, "equity")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Länge 5", "cp1252"),
        ("Größe §±²", "cp1252"),
        ("a−b", "utf-8"),
        ("策略 📈", "utf-8"),
        ("é", "utf-8-sig"),
    ],
)
def test_names_keep_their_letters_in_a_short_file(name, encoding):
    assert read(f"name,sharpe\n{name},1.5\n".encode(encoding), **SIZES).trials[0]["name"] == name


@pytest.mark.parametrize("frame", [RETURNS, WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize("row", [0, 30, 59])
@pytest.mark.parametrize("cell", ["#DIV/0!", "true", "about 1", "1_000", "inf", "[1]", "{}"])
def test_a_faulty_cell_is_named_wherever_it_is(frame, row, cell):
    faulty = frame.astype(object)
    faulty.iloc[row, 2] = cell
    assert f"{cell!r} in column 's2', line {row + 2}," in refusal(faulty.to_csv())


@pytest.mark.parametrize("row", [0, 30, 59])
@pytest.mark.parametrize("cell", ["2022-02-30", "2022-O3-01", "20222-01-01"])
def test_a_faulty_date_is_named_wherever_it_is(row, cell):
    dates = list(RETURNS.index.astype(str))
    dates[row] = cell
    assert f"line {row + 2}, is not a date" in refusal(
        RETURNS.set_axis(pd.Index(dates, name="date")).to_csv()
    )


def test_an_error_in_a_workbook_is_not_an_empty_cell():
    faulty = RETURNS.astype(object)
    faulty.iloc[0, 1] = "#DIV/0!"  # openpyxl stores it as an error
    assert "'#DIV/0!' in column 's1', row 2" in refusal(saved(faulty, "excel"))


@pytest.mark.parametrize("frame", [RETURNS, WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize("change", [lambda line: line + ",0.5", lambda line: line.rpartition(",")[0]])
def test_a_line_with_a_cell_too_many_or_too_few_is_refused(frame, change):
    lines = frame.to_csv().splitlines()
    lines[9] = change(lines[9])
    assert "Line 10 has" in refusal("\n".join(lines))


def test_unquoted_thousands_commas_are_refused():
    text = EQUITY.to_csv(float_format=lambda x: f"{x:,.2f}").replace('"', "")
    assert "more cells than the header" in refusal(text)


def test_an_open_quote_does_not_swallow_the_rows_below():
    assert "Line 3 opens a quote" in refusal('name,sharpe\na,1.1\n"b,0.4\nc,2.0\n', **SIZES)
