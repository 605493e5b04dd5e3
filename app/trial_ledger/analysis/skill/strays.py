"""Finds relatives of a trial that its rows hide. A replay would take them for strangers, and miss a climb."""

import math

import numpy as np
from scipy import fft

from trial_ledger.analysis.blocks import Matrix
from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.sources import some_of

_SAMPLE = 40  # of the subject's family, and of the others
_FEWEST_STRAYS, _STRAY_SHARE = 3, 0.1
_MOST_MIXED, _STRANGER = 100, 0.3  # a stranger's correlation in step is under this
# In standard errors: in step, a row apart, and at the best of all lags.
_RELATED, _RELATED_NEXT, _RELATED_AT_ANY_LAG = 4.5, 3.3, 5.5
# The correlation by which one market may lead another, as New York does Tokyo: by the week, and by the day.
_RATES, _MARKETS_LEAD = (52, 252), (0.15, 0.6)
_CLOSER = 1.3  # times the relation that the rows show
_FINER = 1.45  # times as many bars. A week has 1.4 times as many days as weekdays.
_FEWEST_PERIODS, _MOST_PERIODS = 12, 5_000
_CLOSE = 0.002  # returns that differ by this share of the largest are equal


def out_of_step(
    columns: Columns, trials: Indices, family: Indices, dated: Mask, periods_per_year: float, spread: float
) -> tuple[int, ...]:
    """The families in which many relatives of the last of `trials` are out of step with it.

    `dated` marks the trials with timestamps. `spread` is the deviation of a score with no skill.
    """
    if len(trials) <= _FEWEST_STRAYS:
        return ()
    kin = family[:-1] == family[-1]
    groups = np.flatnonzero(kin), np.flatnonzero(~kin)
    places = np.concatenate([each[some_of(len(each), _SAMPLE)] for each in groups])
    lead = float(np.interp(periods_per_year, _RATES, _MARKETS_LEAD))

    def relatives(of: int, among: Indices) -> tuple[Mask, Mask]:
        return _relatives(columns, trials[of], trials[among], ~(dated[among] & dated[of]), lead, spread)

    astray, in_step = relatives(-1, places)
    if in_step.any() and (strangers := ~astray & ~in_step).any():
        # A climb moves on, so the first trial in step is the most like those before it.
        astray[strangers] = relatives(int(places[in_step].min()), places[strangers])[0]
    strays, others = (np.bincount(family[places], each) for each in (astray, in_step))
    found = np.flatnonzero(strays >= np.maximum(_FEWEST_STRAYS, _STRAY_SHARE * others))
    return tuple(np.union1d(found, family[_blended(columns, trials, dated, lead, spread)]).tolist())


def _blended(columns: Columns, trials: Indices, dated: Mask, lead: float, spread: float) -> Indices:
    """The places of the best strangers, if the last trial is a mix of them out of step. Each shows little."""
    scores = columns.score[trials[:-1]]
    best = np.argsort(-scores, kind="stable")[: min(np.sum(scores > 0), _MOST_MIXED)]
    if len(best):
        best = best[np.abs(columns.correlations(trials[-1], trials[best])) < _STRANGER]
    if len(best) < _FEWEST_STRAYS:
        return best[:0]
    mix = 0 * columns.matrix[:, trials[best[0]]].astype(np.float64)  # with the gaps of the best
    for trial in trials[best]:
        mix += np.nan_to_num(columns.matrix[:, trial]) / columns.volatility[trial] * columns.score[trial]
    pair, loose = Columns(np.c_[columns.matrix[:, trials[-1]], mix]), ~dated[best[:1]] | ~dated[-1]
    astray = _relatives(pair, 0, np.array([1]), loose, lead, spread)[0][0]
    return best[: _FEWEST_STRAYS * astray]


def _relatives(
    columns: Columns, subject: int, others: Indices, loose: Mask, lead: float, spread: float
) -> tuple[Mask, Mask]:
    """Those that are out of step, and those in step. Unless it is `loose`, markets may `lead`."""
    correlations, errors = np.abs(_by_lag(columns, subject, others))
    errors /= spread
    in_step, lagged = errors[:, 0], errors.max(axis=1)
    astray = loose & (lagged > _RELATED_AT_ANY_LAG) & (lagged > _CLOSER * in_step)
    evident = errors[:, 1:] > _RELATED_AT_ANY_LAG
    evident[:, [0, -1]] = errors[:, [1, -1]] > _RELATED_NEXT
    # Returns that depend on earlier ones are related alike before and after.
    astray |= (evident & (correlations[:, 1:] - correlations[:, :0:-1] > lead)).any(axis=1)
    own = columns.matrix[:, subject]
    gaps = np.isnan(own)
    for place in np.flatnonzero(~astray):
        other = columns.matrix[:, others[place]]
        if (np.isnan(other) != gaps).any():
            astray[place] = _alike_if_summed(own, other, spread) or (loose[place] and _thinned(own, other))
    return astray, ~astray & (in_step > _RELATED)


def _by_lag(columns: Columns, subject: int, others: Indices) -> tuple[Floats, Floats]:
    """Correlations, shape (others, lags) from lag 0, and the same in errors that allow for heavy tails."""
    units = columns.unit(np.r_[subject, others])
    active = units != 0
    units -= active * (units.sum(axis=1) / np.maximum(active.sum(axis=1), 1))[:, None]
    length = fft.next_fast_len(2 * columns.rows, real=True)
    spectra = fft.rfft([units, units**2], length)
    products, squares = fft.irfft(spectra[:, 1:] * spectra[:, :1].conj(), length)
    # Where only flat days overlap, a fee or a risk-free rate is all that two trials share.
    return products, products / np.sqrt(np.maximum(squares, 0.1 / columns.rows))


def _alike_if_summed(own: Matrix, other: Matrix, spread: float) -> bool:
    """As the same strategy is on bars of two sizes."""
    ends, finer = sorted((np.flatnonzero(~np.isnan(each)) for each in (own, other)), key=len)
    ends = ends[(ends >= finer[0]) & (ends <= finer[-1])]
    if len(ends) < _FEWEST_PERIODS or np.ptp(finer.searchsorted(ends)) < _FINER * len(ends):
        return False
    scaled = [each / np.float64(np.nanmax(np.abs(each))) for each in (own, other)]
    totals = np.pad(np.nancumsum(scaled, axis=1), ((0, 0), (1, 0)))
    # A bar may bear the time of its start or of its end.
    alike = max(_likeness(np.diff(totals[:, edges])) for edges in (ends, ends + 1))
    # Over their common stretch alone: a later start lowers a correlation, and hides nothing.
    rows = np.nan_to_num([each[ends[0] + 1 : ends[-1] + 1] for each in scaled])
    errors = math.atanh(alike) * math.sqrt(len(ends) - 4) / spread
    return alike > _CLOSER * _likeness(rows) and errors > _RELATED


def _likeness(pair: Floats) -> float:
    pair = pair - pair.mean(axis=1, keepdims=True)
    return min(float(abs(pair[0] @ pair[1]) / (np.linalg.norm(pair, axis=1).prod() + 1e-300)), 1 - 1e-9)


def _thinned(own: Matrix, other: Matrix) -> bool:
    """Whether both have the same pairs of returns but on other rows, as two lists of trades do."""
    step = _CLOSE * np.float64(np.nanmax(np.abs(own)))
    pairs, rows = [], []
    for each in (own, other):
        held = np.flatnonzero(np.abs(each) > 0)[:_MOST_PERIODS]
        values = np.rint(np.clip(each[held], -1e6 * step, 1e6 * step) / step)
        pairs.append(values[:-1] + 1j * values[1:])
        rows.append(held)
    _, here, there = np.intersect1d(pairs[0], pairs[1], return_indices=True)
    by_chance = len(np.intersect1d(pairs[0], 1j * pairs[1].conj()))  # the same pairs, backwards
    moved = np.count_nonzero(rows[0][here] != rows[1][there])
    return bool(moved - by_chance > max(min(map(len, pairs)) / 8, _FEWEST_PERIODS))
