"""`%causal help NAME`: what an option means, from the declarations of the analyses."""

import inspect
import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from causalnb.errors import unknown
from causalnb.jupyter.calls import keywords
from causalnb.options import SEED, Option, Options, options_of

Functions = Mapping[str, Callable[..., Any]]  # by subcommand

#: What means the same in every analysis that takes it. Other arguments have their docstrings.
_SHARED = {
    "covariates": "Variables to adjust for, such as age, sex or batch. Links that they explain "
    "are not reported. Give a table, a file, or names of columns: covariates=meta, "
    'covariates=["age", "sex"]. Do not adjust for something that your causes act on.',
    "subjects": "For repeated measures: whom each row belongs to, so that several samples of one "
    "patient or mouse do not count as independent. Give the name of a column, or the column "
    'itself: subjects=patient, subjects=meta["patient"].',
    "knowledge": "What you know from the design of the study. In %%causal write it line by line: "
    "a -> b (the graph has this arrow), a -/> b (it does not), roots: a, b (nothing causes "
    "these), tiers: a < b, c (a comes before b and c). On one line: "
    'knowledge="roots: diet; gut -> host".',
    "regulators": "The only genes that may regulate others, such as the known transcription "
    "factors. Give a list of names or a file: regulators=tfs.txt.",
    "prior": "A network that is already known, such as RegulonDB or CollecTRI. Give a file or a "
    "table with the columns source and target, and if you have it sign (1 activates, -1 "
    "represses). It counts as evidence: the data can overrule it.",
    "truth": "The right answer, if you know it, against which each result is scored: a table or "
    'file of arrows; for two blocks "x->y", "y->x" or "independent"; for mediation, the names of '
    "the true mediators.",
    "names": "What to call the tables in the result. By default, the names of your variables "
    "or files.",
    "seed": f"{SEED.help} Default: {SEED.default}.",
    "n_jobs": "How many of the computer's cores to use; by default all. The result is the same.",
    "client": "A dask.distributed.Client, to spread the work over several computers. The result "
    "is the same.",
}
_TOPICS = {
    "to": "Keeps the result in a variable, as in to=graph.",
    "roots": "In %%causal, the line `roots: diet, sex` says that nothing in the study causes "
    "these blocks, as for an assigned treatment or a genotype.",
    "tiers": "In %%causal, the line `tiers: diet < gut, blood < weight` gives an order in time, "
    "from early to late. Nothing causes a block of an earlier tier.",
}


def explained(name: str, functions: Functions) -> str:
    """What an option, or one of its choices, means in each of these subcommands."""
    if name in _TOPICS:
        return f"{name}\n{_paragraph(_TOPICS[name])}"
    entries = [(command, *each) for command, f in functions.items() for each in _entries(f)]
    word = name.casefold()
    wanted = [e for e in entries if e[1] == word] or [e for e in entries if word in e[3]]
    if not wanted:
        raise unknown(
            "subcommand or option", name, [*functions, *(e[1] for e in entries), *_TOPICS]
        )
    users = defaultdict(list)
    for command, option, text, _ in wanted:
        users[option, text].append(command)
    return "\n\n".join(
        f"{option}, in {', '.join(commands)}\n{_paragraph(text)}"
        for (option, text), commands in users.items()
    )


def all_options(function: Callable[..., Any]) -> str:
    """Every argument of one function: first those that always apply."""
    entries = sorted(_entries(function), key=lambda entry: " Only with " in entry[1])
    return "\n".join(f"{name}\n{_paragraph(text)}" for name, text, _ in entries)


def _entries(function: Callable[..., Any]) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """The name, the explanation and the choices of each argument."""
    options, documented = options_of(function) or Options(), _parameters(function)
    for name, text in (dict.fromkeys(keywords(function), "") | documented).items():
        if name not in options.names and name != "function":
            yield name, _SHARED.get(name, text) or f"See help(cn.{function.__name__}).", ()
    for option in options:
        yield option.name, _in_words(option), option.choices


def _parameters(function: Callable[..., Any]) -> dict[str, str]:
    """The Parameters section of a docstring, by name."""
    section = (inspect.getdoc(function) or "").partition("Parameters\n----------\n")[2]
    described = re.findall(r"^(\w[\w, ]*)\n((?: +.*\n?)+)", section.partition("\n\n")[0], re.M)
    return {
        name: " ".join(text.replace("`", "").split())
        for names, text in described
        for name in names.split(", ")
    }


def _in_words(option: Option) -> str:
    parts = [option.help]
    if option.choices:
        parts.append(f"Choices: {', '.join(option.choices)}.")
    elif math.isfinite(option.low) and math.isfinite(option.high):
        parts.append(f"From {option.low:g} to {option.high:g}.")
    if option.default is not None:
        parts.append(f"Default: {option.default}.")
    if option.when:
        needs = (f"{name} = {' or '.join(map(str, among))}" for name, among in option.when.items())
        parts.append(f"Only with {', and '.join(needs)}.")
    return " ".join(parts)


def _paragraph(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, 84, break_on_hyphens=False), "    ")
