"""How much of an effect passes through a block, and through which columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from causalnb.analyses import Input, analysis
from causalnb.errors import InputError
from causalnb.mediators.effects import Decomposition, Effect
from causalnb.mediators.first_path import Path, first_path
from causalnb.mediators.joint import joint_q_values
from causalnb.mediators.methods import CITATIONS, assumptions, methods
from causalnb.mediators.roles import Roles
from causalnb.mediators.sample import MIN_SAMPLES, Sample, sample_of
from causalnb.mediators.second_path import both_paths
from causalnb.mediators.sensitivity import sensitivity
from causalnb.mediators.uncertainty import ALPHA, product_interval, ratio_interval, widened
from causalnb.mediators.wording import contrast_of, scale_of
from causalnb.options import SEED, Option, Options
from causalnb.results.base import Record
from causalnb.results.mediation import EFFECT_COLUMNS, Mediation
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.progress import progress
from causalnb.runtime.scope import check_cancelled, running_on
from causalnb.statistics.transform import PREVALENCE, TRANSFORM
from causalnb.tables.gather import READING, gather, reading_of
from causalnb.tables.study import encode_study

OPTIONS = Options(
    Option(
        "fdr",
        0.05,
        "The share of the mediators found that may be due to chance (the false discovery rate).",
        float,
        low=1e-6,
        high=0.5,
    ),
    TRANSFORM,
    replace(PREVALENCE, when={}),
    *READING,
)


@analysis(
    purpose="How much of an effect passes through a block?",
    inputs=(
        Input("exposure", "Exposure"),
        Input("mediators", "Mediators", "tables"),
        Input("outcome", "Outcome"),
    ),
    options=OPTIONS,
    methods=methods,
    assumptions=assumptions,
    citations=CITATIONS,
)
def mediation(
    exposure: Any,
    mediators: Any,
    outcome: Any,
    *,
    covariates: Any = None,
    subjects: Any = None,
    fdr: float = 0.05,
    names: tuple[str, str, str] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    **options: Any,
) -> Mediation:
    """How much of the effect of `exposure` on `outcome` passes through `mediators`, and where.

    That they act in this order is your claim; the data do not test it.

    Parameters
    ----------
    exposure
        A number, categories or a block. Tables and paths are joined on their sample IDs.
    mediators
        A table, or a dict of tables by name. Columns may outnumber samples, and may have gaps.
    outcome
        A number, two classes (effects are then differences in risk) or a block. An exposure or
        outcome of one column is never transformed.
    covariates, subjects
        Variables to adjust for, and whom each row belongs to: tables, or names of columns.
    names
        What to call the three. By default, the names of Series or files.
    seed
        Only recorded: nothing is drawn at random.

    >>> study = cn.datasets.combo()
    >>> found = cn.mediation(study.exposure, study.mediators, study.outcome)
    >>> found.effects.index.tolist()
    ['total', 'direct', 'indirect', 'share']
    """
    chosen, seed = OPTIONS.resolve({"fdr": fdr, **options}), SEED.check(seed)
    roles = Roles.of(exposure, mediators, outcome, names)
    first, *_, last = roles.tables
    transforms = TRANSFORM.for_each(chosen["transform"], roles.tables)
    with running_on(n_jobs, client), one_blas_thread(), progress("mediation", 5) as advance:
        gathered = gather(roles.tables, covariates, subjects, **reading_of(chosen))
        study = encode_study(gathered, MIN_SAMPLES)
        for name in (first, last) if isinstance(chosen["transform"], dict) else ():
            if transforms[name] in ("log", "clr") and len(set(study.blocks[name].sources)) == 1:
                raise InputError(f"{name} is one column and keeps its units; transform it yourself")
        advance()
        sample = sample_of(study, transforms, chosen["prevalence"])
        words = (
            contrast_of(study.blocks[first], gathered.frames[first], sample),
            scale_of(study.blocks[last], gathered.frames[last], sample),
        )
        del gathered, study  # two copies of what may be a large table
        advance()
        design, gaps = sample.design, np.isnan(sample.mediators.values)
        moved, left = first_path(design, sample.mediators.values)
        moved, acting, model = both_paths(design, left, gaps, moved)
        advance()
        parts = Decomposition(design, left, gaps, moved, model)
        effects = parts.effects()
        advance()
        excess = _excess(sample, parts) * effects[0].estimate
        table = _mediator_table(sample, _without_excess(moved, excess, parts, left), acting, parts)
        check_cancelled()
        return Mediation(
            Record.of("mediation", chosen, seed, design.n, sample.dropped, sample.steps),
            (first, roles.mediators_name, last),
            *words,
            _effect_table(sample, effects, parts, excess),
            table,
            float(table["q_value"].min()),
            _block_table(sample, parts, excess),
            sensitivity(parts, sample),
            sample.scores,
        )


def _excess(sample: Sample, parts: Decomposition) -> float:
    """The share of the total effect that choosing scores added, as far as mediators share in it.

    Choosing the exposure's score inflates its slope on whatever goes with the outcome. Choosing
    the outcome's mixes in other directions, which the mediators may explain less well.
    """
    choice = sample.choice
    if choice.passed_over is None:
        return choice.optimism
    own = parts.explained(np.ones(len(sample.mediators.labels), bool))
    alike = min(parts.explained_of(choice.passed_over) / (own + 1e-12), 1)
    return choice.optimism * (1 - choice.outcome_share * (1 - alike))


def _without_excess(moved: Path, excess: float, parts: Decomposition, left: np.ndarray) -> Path:
    return replace(moved, slope=moved.slope - excess * (parts.per_outcome @ left))


def _in_units(sample: Sample, effect: Effect) -> np.ndarray:
    unit = sample.outcome_unit * sample.exposure_unit
    return np.asarray(effect.row() * [unit, unit, unit, 1])


def _effect_table(
    sample: Sample, effects: tuple[Effect, Effect, Effect], parts: Decomposition, excess: float
) -> pd.DataFrame:
    total, direct, indirect = effects
    carried = excess * parts.explained(np.ones(len(sample.mediators.labels), bool))
    added = sample.choice.optimism * total.estimate
    total, direct, indirect = (
        total.less(added),
        direct.less(added - carried),
        indirect.less(carried),
    )
    if sample.choice.p_value > total.row()[3]:  # the test of the whole blocks has the last word
        least = abs(total.estimate / ndtri(min(sample.choice.p_value, 0.999) / 2))
        total = Effect(total.estimate, max(total.error, least))
    rows = [_in_units(sample, effect) for effect in (total, direct, indirect)]
    share = np.full(len(EFFECT_COLUMNS), np.nan)
    if rows[0][3] < ALPHA:
        own, whole = indirect.error**2, total.error**2
        shared = np.clip((own + whole - direct.error**2) / 2, *np.sqrt(own * whole) * np.r_[-1, 1])
        covariance = np.array([[own, shared], [shared, whole]])
        limits = ratio_interval(indirect.estimate, total.estimate, covariance)
        share = np.r_[indirect.estimate / total.estimate, limits, max(rows[0][3], rows[2][3])]
    return pd.DataFrame([*rows, share], ["total", "direct", "indirect", "share"], EFFECT_COLUMNS)


def _block_table(sample: Sample, parts: Decomposition, excess: float) -> pd.DataFrame:
    rows = {}
    for name in dict.fromkeys(sample.mediators.blocks):
        own = sample.mediators.blocks == name
        rows[name] = _in_units(sample, parts.through(own).less(excess * parts.explained(own)))
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="block"), EFFECT_COLUMNS)


def _mediator_table(
    sample: Sample, moved: Path, acting: Path, parts: Decomposition
) -> pd.DataFrame:
    columns = sample.mediators
    scales = columns.spread * sample.exposure_unit, sample.outcome_unit / columns.spread
    acting = parts.as_fitted(acting)
    (a, a_error), (b, b_error) = (
        (path.slope * scale, widened(path.error, path.freedom) * scale)
        for path, scale in zip((moved, acting), scales, strict=True)
    )
    both = np.sign(a * b) * a_error * b_error
    low, high = product_interval(a * b, np.abs(b) * a_error, np.abs(a) * b_error, both)
    p_values = np.maximum(moved.p_value, acting.p_value)
    q_values = joint_q_values(moved.p_value, acting.p_value)
    table = pd.DataFrame(
        {"to_mediator": a, "to_outcome": b, "indirect": a * b, "low": low, "high": high}
        | {"p_value": p_values, "q_value": q_values},
        pd.Index(columns.labels, object, name="mediator", tupleize_cols=False),
    )
    if len(set(columns.blocks)) > 1:
        table["block"] = columns.blocks
    return table.iloc[np.argsort(np.log(p_values).round(7), kind="stable")]
