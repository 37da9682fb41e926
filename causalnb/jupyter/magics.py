"""`%causal` and `%%causal`, and the extension that installs them."""

from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher
from IPython.core.error import UsageError
from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from traitlets import Dict, Int, TraitError, Unicode, validate

from causalnb.analyses import HOMES, analysis_called
from causalnb.errors import InputError, brief_interrupt, unknown
from causalnb.jupyter.cell import with_cell
from causalnb.jupyter.complete import completions
from causalnb.jupyter.parse import command, words
from causalnb.jupyter.scope import Scope
from causalnb.jupyter.subcommands import SUBCOMMANDS, subcommand


@magics_class
class CausalMagics(Magics):
    """The magics. Their defaults are set as in ``%config CausalMagics.seed = 1``."""

    method = Unicode("auto", help="The method, for each analysis that has it.").tag(config=True)
    seed = Int(0, help="The seed of all random draws.").tag(config=True)
    n_jobs = Int(None, allow_none=True, help="Threads; by default all cores.").tag(config=True)
    options = Dict(help="Other defaults, such as {'bins': 7}, for wherever they apply.").tag(
        config=True
    )

    @validate("method", "options")
    def _known_somewhere(self, proposal: Any) -> Any:
        value = proposal["value"]
        every = [option for name in HOMES for option in analysis_called(name).options]
        for name, chosen in (value if isinstance(value, dict) else {"method": value}).items():
            choices = [
                choice for option in every if option.name == name for choice in option.choices
            ]
            if all(option.name != name for option in every):
                raise TraitError(str(unknown("option", name, (option.name for option in every))))
            if choices and chosen not in choices:
                raise TraitError(str(unknown(name, chosen, choices)))
        return value

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def causal(self, line: str, cell: str | None = None, local_ns: Any = None) -> Any:
        """Ask what drives what. `%causal help` lists the subcommands."""
        defaults = {"method": self.method, "seed": self.seed, "n_jobs": self.n_jobs} | self.options
        assert self.shell is not None
        try:
            with brief_interrupt():
                return _run(line, cell, Scope(self.shell.user_ns, local_ns or {}, defaults))
        except InputError as error:
            raise UsageError(" ".join(str(error).split())) from None


def _run(line: str, cell: str | None, scope: Scope) -> Any:
    parts = words(line)
    if cell is None:
        name = parts.pop(0) if parts else "help"
    else:
        name = parts.pop(0) if parts and "=" not in parts[0] else "blocks"
    allowed = SUBCOMMANDS if cell is None else HOMES
    if name not in allowed:
        raise unknown("subcommand", name, allowed)
    parsed = command(parts)
    if cell is not None:
        parsed = with_cell(analysis_called(name), parsed, cell, scope)
    target = parsed.options.pop("to", None)
    if target is not None and not target.isidentifier():
        raise InputError(f"to= takes the name of a variable, not {target}")
    result = subcommand(name).run(parsed, scope)
    if target is not None:
        scope.notebook[target] = result
    return result


def load_ipython_extension(shell: Any) -> None:
    """What ``%load_ext causalnb`` calls."""

    @context_matcher(identifier="causalnb", priority=10)
    def complete(context: CompletionContext) -> Any:
        lines = context.full_text.split("\n")
        text = "\n".join([*lines[: context.cursor_line], context.text_until_cursor])
        fragment, found = completions(text, shell.user_ns, context.full_text[len(text) :])
        return {
            "completions": [SimpleCompletion(word, type="keyword") for word in found],
            "matched_fragment": fragment,
            "suppress": bool(found),
            "ordered": True,
        }

    shell.register_magics(CausalMagics)
    others = [m for m in shell.Completer.custom_matchers if m.__module__ != __name__]
    shell.Completer.custom_matchers[:] = [*others, complete]
