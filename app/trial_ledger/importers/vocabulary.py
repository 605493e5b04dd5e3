"""What column names mean. Every pattern is matched against the whole of a name's `words`."""

import re

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+|[%#&]")


def words(name: str) -> str:
    """A name without its letter case and punctuation: "tags.runName" gives "tags run name"."""
    return " ".join(_WORD.findall(_CAMEL.sub(" ", name).lower()))


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _containing(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:.* )?(?:{'|'.join(patterns)})(?: .*)?")


DATE = _any_of(
    r"(?:\w+ )?(?:date|datetime|timestamp)s?(?: \w+)?",
    r"(?:open |close |bar |unix )?time(?: utc| ms| s)?",
    r"(?:day|week|month|quarter|year|period)(?: end| ending)?",
    r"dt|ts|ds|as ?of|yyyymm(?:dd)?|datum|zeit|monat|fecha|data|jour|mois|дата|日期|日付",
)
INDEX = _any_of(r"|#|unnamed \d+(?: level \d+)?|index(?: level \d+)?|level \d+|idx|row|no|nr|n|t|step|bar")
RUN_NAME = _any_of(r"(?:tags mlflow )?run ?name")
RUN_ID = _any_of(r"run id")
PARENT_RUN_ID = _any_of(r"(?:tags )?(?:mlflow )?parent ?run ?id")
NAME = _any_of(
    r"(?:(?:trial|strategy|run|model|variant|config|backtest|portfolio|system) ?)?(?:name|label)",
    r"(?:trial|strategy|strat|variant|config|configuration|backtest|portfolio|system|strategie)",
)
IDENTIFIER = _any_of(r"(?:(?:trial|strategy|run|model|variant|config|backtest) ?)?id", r"run|model|variable")
SEQUENCE = _any_of(r"number|pass|epoch|iteration|(?:trial|run) (?:number|no|#)")
TRIAL_NUMBER = _any_of(r"(?:\w+ )?(?:trial|run)(?: id)?")  # what stands before the number
STARTED = _any_of(r"datetime ?start|start ?time|started(?: at)?|(?:ran|run|created) at|created")
STATUS = _any_of(r"(?:trial |run )?(?:status|state)")
PARAMETER = re.compile(r"(?:params?|parameters?|config)[_./: ]+(.+)", re.IGNORECASE | re.DOTALL)
REMARK = _any_of(r"(?:note|remark|comment|description|memo)s?")

_BUY_AND_HOLD = r"buy ?(?:and|&|n)? ?hold|b & h|bnh"
BENCHMARK = _any_of(
    r"(?:bench ?mark|vergleichsindex)(?: .*)?",
    r"(?!.*\b(?:vs|minus|over|less|excess|beat|to|no|with)\b).* benchmark",
    rf"(?:bench|bmk?|{_BUY_AND_HOLD}|market|mkt)(?: returns?| ret| equity)?",
)
# Narrower, as a row's name may be a parameter's value, such as the order type "market".
BENCHMARK_ROW = _any_of(r"bench ?mark", _BUY_AND_HOLD)
RETURNS = _any_of(
    r"(?:(?:daily|weekly|monthly|period|simple|net|gross|strategy|portfolio|excess|log|pct) )*"
    r"(?:returns?|rets?|r|rendite)(?: net| gross| %| pct| percent)?"
)
EQUITY = _any_of(
    r"(?:(?:portfolio|account|total|net) )?(?:equity|nav|balance|wealth|capital)(?: curve| value)?",
    r"(?:portfolio|account) value",
)
SERIES = (RETURNS, EQUITY)
MENTIONS_SERIES = _containing(r"returns?|rets?|equity(?! final| peak)|nav")
_OF_RETURNS = r" ?(?:daily |weekly |monthly |excess |net )?(?:returns?|rets?|renditen?)"
LOG_RETURNS = _containing(rf"(?:log|ln|logarithmic|continuously compounded){_OF_RETURNS}", r"returns? log")
CUMULATIVE = _containing(rf"cum(?:ulative)?(?:{_OF_RETURNS}| ?pnl)")
IN_PERCENT = _containing(r"(?<!\d )%", r"in (?:percent|prozent)")
PERCENT = _containing(r"%|percent|pct(?! change)")
# Series that are saved beside a backtest's results and are not trials.
COMPANION = _any_of(
    r"drawdown(?: pct| duration| %)?|volume|turnover|position|rf|risk ?free(?: rate)?",
    r"year|month|day|week|weekday|quarter",
)
TRADE_START = _any_of(r"(?:entry|open) (?:time|timestamp|date)")
TRADE_END = _any_of(r"exit (?:time|timestamp|date)|close date")
PRICES = frozenset(["open", "high", "low", "close", "adj close", "price"])

_SHARPE = r"sharpe? ?(?:ratio)?"
_QUALIFIER = (
    r"(?:metrics?|user attrs|values?|ann|annual|annuali[sz]ed|yearly|daily|monthly|net|gross|train|training"
    r"|test|val|valid|validation|is|oos|in|out|of|sample|insample|strategy|portfolio|backtest|p a|\d)"
)
SHARPE = _any_of(rf"(?:{_QUALIFIER} )*(?:{_SHARPE}|sr)(?: {_QUALIFIER})*")
MENTIONS_SHARPE = re.compile(
    r"(?!params? |.*\b(?:probabilistic|deflated|rolling|std|rank|window|lookback|threshold|p ?value)\b)"
    r".*sharpe.*"
)
OTHER_RATIO = _containing(r"sqn|sortino|calmar|omega|drawdown|profit|win rate|cagr|expectancy|equity final")
_SETTING = r"window|lookback|period|target|threshold|horizon|lag|mult|multiplier|limit|cap|cutoff|filter|stop"
# Set, as a "trade size" is, or measured, as an "avg trade size" is. Only the values tell.
EXTENT = _any_of(r".* (?:size|length|span|fraction)")
RESULT = _any_of(
    rf"(?!(?:stop|take|trailing|target|min) |.* (?:{_SETTING})$)(?:"
    + _containing(
        r"sharpe|sqn|sortino|calmar|omega|drawdown|dd|mdd|maxdd|profit|pnl|cagr|expectancy|payoff|volatility",
        r"returns?|trades|trade|win|wins|hit rate|turnover|exposure|equity|balance|skew|skewness|kurtosis",
        r"recovery factor|fees paid|kelly|(?:start|end|benchmark) value|metrics",
    ).pattern
    + ")",
    r"values?(?: \d+)?|result|score|objective|loss|custom|fitness|vol|sr",
)
BOOKKEEPING = _any_of(
    r"(?:tags|system attrs|user attrs|source) .*",
    r"duration|start|end|user|rank|artifact uri|experiment id|(?:parent )?run id",
)
TRADES = _any_of(r"(?:metrics |user attrs )?(?:# |n |num |number of |total )?trades|trade count")
OBSERVATIONS = _any_of(r"(?:metrics |user attrs )?(?:n |num )?(?:observations|obs|nobs)")
PERIODS_PER_YEAR = _any_of(r"(?:metrics |user attrs )?periods per year")
DRAWDOWN = _any_of(r"(?:max |maximum |equity )?(?:drawdown|dd)(?: %)?")
TOTAL_RETURN = _any_of(r"(?:total )?return(?: %)?")
FINAL_EQUITY = _any_of(r"equity final|final (?:equity|balance|value)|end value")

TOTAL = _any_of(r"(?:grand |sub ?)?totals?|summe|gesamt")
STATISTIC = _any_of(r"sum|mean|average|avg|median|max|maximum|min|minimum|std|stdev|std dev|count|best")
