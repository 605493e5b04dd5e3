"""The scenarios of the table, in groups."""

from functools import partial

import numpy as np

from benchmarks.verdict import (
    crossed,
    desks,
    fixed,
    habits,
    held_out,
    heuristics,
    ledgers,
    routines,
    studies,
    traps,
    workflows,
)
from benchmarks.verdict import optimisers as using
from benchmarks.verdict.ledgers import Ledger, logged
from benchmarks.verdict.markets import basket, blend, rules, switches, votes
from benchmarks.verdict.optimisers import Scenario, sampler, search


def _named(*scenarios: Scenario, **others: Scenario) -> dict[str, Ledger]:
    return {name: logged(each) for name, each in ({s.__name__: s for s in scenarios} | others).items()}


CORE_FIXED = _named(
    fixed.independent,
    fixed.correlated,
    fixed.clusters,
    fixed.lopsided,
    fixed.autocorrelated,
    fixed.skewed,
    fixed.costly,
    fixed.crossover_grid,
)
CORE_ADAPTIVE = _named(
    habits.greedy_signals,
    habits.stacked_filters,
    habits.hill_climb,
    optimiser_2_knobs=search(using.evolve, rules(0), 100),
    optimiser_6_knobs=search(using.evolve, rules(4), 200),
)
AWKWARD = _named(
    fixed.heavy_tails,
    fixed.shared_volatility,
    fixed.rare_trades,
    fixed.ragged_starts,
    fixed.trend_following,
    fixed.stale_prices,
    fixed.overlapping,
    fixed.slow_drift,
    fixed.against_benchmark,
    fixed.shared_edge,
    fixed.few_trials,
    fixed.fine_sweep,
    fixed.ideas_and_a_sweep,
    *desks.FIXED,
    *studies.FIXED,
    random_search=search(using.scatter, votes(6), 100),
    **workflows.FIXED,
    **routines.FIXED,
) | {"monthly": logged(fixed.monthly, 12), "monthly_skewed": logged(fixed.monthly_skewed, 12)}
FITTED = _named(
    habits.forward_selection,
    habits.drop_months,
    habits.grid_then_filters,
    habits.mutants,
    habits.flip_losers,
    habits.average_top,
    habits.majority_vote,
    habits.filtered_blend,
    habits.one_at_a_time,
    habits.signed_blend,
    habits.drop_assets,
    habits.beam,
    habits.grid_then_average,
    habits.filter_population,
    habits.pair_blends,
    habits.tinker,
    habits.brief_filters,
    habits.all_hours,
    heuristics.boosting,
    heuristics.regime_sizing,
    heuristics.bandit,
    heuristics.long_and_short,
    *desks.ADAPTIVE,
    *studies.ADAPTIVE,
    five_parents=search(using.parents, votes(10), 160),
    genetic=search(using.genetic, switches(30), 144),
    tournament=search(using.tournament, votes(10), 150),
    cross_entropy=search(using.cross_entropy, blend(20), 128),
    annealing=search(using.anneal, votes(10), 120),
    coordinate_descent=search(using.coordinates, rules(4), 90),
    coarse_to_fine=search(using.zoom, rules(0), 108),
    restarts=search(using.restarts, votes(8), 120),
    grid_then_nudges=search(using.polish(100), votes(10), 115),
    gradient_ascent=search(using.gradient, blend(12), 60),
    surrogate=search(using.surrogate, votes(25, np.tanh), 50),
    small_surrogate=search(using.surrogate, votes(12), 40),
    out_of_order=habits.out_of_order(habits.hill_climb, workers=8),
    differential_evolution=search(using.differential, rules(4), 150),
    particle_swarm=search(using.swarm, votes(8), 144),
    nelder_mead=search(using.simplex, blend(8), 100),
    grid_then_climb=habits.in_turn(fixed.independent, habits.stacked_filters),
    recombination=search(using.recombine, votes(12), 120),
    bit_flips=search(using.flip, basket(30), 80),
    blended_parents=search(using.parents, blend(30), 160),
    genetic_basket=search(using.genetic, basket(30), 144),
    evolved_votes=search(using.evolve, votes(6), 100),
    small_steps=search(using.polish(1, step=0.03), blend(5), 150),
    large_steps=search(using.polish(1, step=0.4), blend(40), 60),
    recombined_blend=search(using.recombine, blend(25), 96),
    switch_parents=search(using.parents, switches(20), 100),
    many_signals=partial(habits.greedy_signals, count=100),
    many_filters=partial(habits.stacked_filters, count=200),
    many_climbs=habits.in_turn(*(partial(habits.stacked_filters, count=15) for _ in range(8))),
    long_climb=search(using.polish(1), blend(40), 600),
    long_population=search(using.parents, votes(10), 600),
    long_evolution=search(using.evolve, rules(4), 1000),
    tabu=search(heuristics.tabu, basket(24), 90),
    gaussian_process=search(heuristics.gaussian_process, votes(5), 60),
    islands=search(heuristics.islands, votes(10), 120),
    spsa=search(heuristics.perturbation, blend(15), 100),
    harmony=search(heuristics.harmony, switches(24), 100),
    **workflows.ADAPTIVE,
    **routines.ADAPTIVE,
)
HELD_OUT = _named(**held_out.SEARCHES)
CROSSED = _named(**crossed.SEARCHES) | {
    "fund_screen": logged(crossed.screen_then_portfolio(200, 10, 60, 12), 12)
}
OPTUNA = _named(
    optuna_random=search(sampler("RandomSampler"), rules(2), 80),
    optuna_tpe=search(sampler("TPESampler"), rules(2), 80),
    optuna_cma_es=search(sampler("CmaEsSampler"), rules(4), 100),
    optuna_nsga_ii=search(sampler("NSGAIISampler", population_size=20), basket(12), 120),
)
LEDGERS = {
    "pruned": ledgers.pruned(fixed.independent, keep_returns=True),
    "pruned_climb": ledgers.pruned(habits.hill_climb, keep_returns=False),
    "best_of_a_screen": traps.best_kept(crossed.screen_then_portfolio(40, 10), 21),
    "mixed_families": ledgers.interleaved(
        fixed.crossover_grid, habits.greedy_signals, habits.stacked_filters
    ),
    "summaries_fixed": ledgers.summaries(fixed.independent, search="fixed"),
    "summaries_greedy": ledgers.summaries(habits.greedy_signals),
    "summaries_with_params": ledgers.summaries_with_params(using.evolve, rules(4), 200),
}
# These have no version with skill.
TRAPS = _named(
    traps.short_lived,
    traps.wide_blend,
    traps.best_each_month,
    traps.hedged_splice,
    refreshed_climb=traps.refreshed(search(using.flip, blend(40), 120)),
    mixed_bars=traps.on_mixed_bars(habits.greedy_signals),
    monthly_portfolio=traps.last_by_the_month(crossed.screen_then_portfolio(40, 8)),
    short_fund_screen=crossed.screen_then_portfolio(200, 10, 36),
    undated_trades=traps.as_trades(habits.stacked_filters),
    tiny_probes=search(using.quasi_newton("L-BFGS-B", 1e-8), blend(20), 300),
    shuffled_greedy=traps.shuffled(habits.greedy_signals),
    shuffled_climb=traps.shuffled(habits.hill_climb),
    climb_past_losers=search(using.polish(1), traps.losing(votes(10)), 100),
    blend_past_losers=search(using.parents, traps.losing(blend(12)), 100),
    best_by_month=traps.spliced(8, 12, 3),
    better_of_two_by_month=traps.spliced(2, 12, 1),
    best_by_regime=traps.spliced(20, 4, 5, cost=1e-3),
    long_or_short_by_regime=traps.spliced(4, 4, 5, short=True),
    equity_curves=traps.equity(1260, 20),
    short_equity_curve=traps.equity(30, 1),
    running_totals=traps.running_total(1260, 20),
    short_running_totals=traps.running_total(40, 20),
    short_running_total=traps.running_total(24, 1),
    smoothed=traps.smoothed(1260, 20, 0.95),
    short_smoothed=traps.smoothed(60, 20, 0.6),
    one_short_smoothed=traps.smoothed(36, 1, 0.6),
    few_bets=traps.bets(8, 100, 1),
    few_safe_bets=traps.bets(25, 100, 4),
    safer_bets=traps.bets(60, 30, 12),
    one_safe_bettor=traps.bets(25, 1, 9),
    option_sellers=traps.option_selling(1, 30, 0.2),
    busy_option_sellers=traps.option_selling(6, 30, 0.3),
    nearly_constant=traps.option_selling(0.5, 10, 2, shared=True),
    one_option_seller=traps.option_selling(3, 1, 0.3),
) | {
    "tiny_summaries": ledgers.summaries(traps.noise(20, 50), search="fixed"),
    "equity_summaries": ledgers.summaries(traps.equity(250, 10), search="fixed"),
    "named_summaries": traps.labelled(habits.greedy_signals, lambda trial: {"rule": f"rule {trial}"}),
    "numbered_greedy": traps.labelled(
        habits.greedy_signals, lambda trial: {"add": trial // 2, "up": trial % 2}
    ),
    "numbered_filters": traps.labelled(habits.stacked_filters, lambda trial: {"filter": trial * 37 % 61}),
    "numbered_climb": traps.labelled(habits.hill_climb, lambda trial: {"step": trial}),
    "best_of_a_list": traps.best_kept(fixed.independent, 3),
    "best_of_a_climb": traps.best_kept(habits.stacked_filters, 3),
    "many_studies": ledgers.interleaved(*[search(using.evolve, votes(6), 40)] * 10),
    "split_search": traps.split(habits.greedy_signals, 3),
    "thinned_greedy": traps.thinned(habits.greedy_signals, 4),
    "thinned_filters": traps.thinned(habits.stacked_filters, 4),
    "thinned_evolution": traps.thinned(search(using.evolve, votes(6), 100), 4),
    "late_returns": traps.returns_from(habits.greedy_signals, 10),
    "summaries_first": traps.begun_without_returns(habits.greedy_signals, 16, declared=False),
    "declared_first": traps.begun_without_returns(habits.stacked_filters, 25, declared=True),
    "portfolio_of_summaries": traps.returns_from(crossed.screen_then_portfolio(40, 8), 40),
}

GROUPS = {
    "Core, fixed": CORE_FIXED,
    "Core, adaptive": CORE_ADAPTIVE,
    "Other fixed searches": AWKWARD,
    "Other adaptive searches": FITTED,
    "Searches held out of fitting": HELD_OUT,
    "Awkward returns, and screens": CROSSED,
    "Optuna's samplers": OPTUNA,
    "Incomplete and pooled ledgers": LEDGERS,
}
SCENARIOS = {name: ledger for group in [*GROUPS.values(), TRAPS] for name, ledger in group.items()}
CORE = CORE_FIXED | CORE_ADAPTIVE
SLOW = {"long_climb", "long_population", "long_evolution", "bee_colony", "map_elites"}
SLOW |= {*desks.SLOW, *OPTUNA}
WATCHED = ("independent", "crossover_grid", "greedy_signals")
