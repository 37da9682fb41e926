"""The cell form: tables and options line by line, and what is known."""

from causalnb.analyses import analysis_called
from causalnb.errors import InputError
from causalnb.jupyter.calls import Scope, keywords
from causalnb.jupyter.parse import Command, assignment, statements


def with_cell(subcommand: str, parts: Command, cell: str, scope: Scope) -> Command:
    """The first line's command, extended by the cell's. Later lines can use earlier names."""
    arguments, options, known = list(parts.arguments), dict(parts.options), []
    taken = keywords(analysis_called(subcommand).function)
    for line in statements(cell):
        if (sides := assignment(line)) is not None:
            name, code = sides
            if name in options:
                raise InputError(f"{name} is given twice")
            options[name] = code
            if name not in taken and name.isidentifier():
                scope.variables[name], options[name] = scope.value(code), name
        elif any(mark in line for mark in ("->", "-/>", "→")) or ":" in line.partition("[")[0]:
            known.append(line)
        else:
            arguments.append(line)
    if known:
        if "knowledge" not in taken:
            raise InputError(
                f"{subcommand} takes no known arrows, such as {known[0]!r}; use blocks"
            )
        if "knowledge" in options:
            raise InputError("state what is known in lines or with knowledge=, not both")
        options["knowledge"] = repr("\n".join(known))
    return Command(arguments, options)
