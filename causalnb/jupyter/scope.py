"""What the words of a magic stand for: variables, files, choices and names of columns."""

import re
from collections.abc import Mapping
from typing import Any

from causalnb.errors import InputError, unknown
from causalnb.jupyter import files
from causalnb.options import Options
from causalnb.tables.formats.limits import reading

_NAMING = ("covariates", "subjects", "perturbed")  # a table, or names of columns
_WRITTEN = ("checkpoint",)  # a file that need not exist yet
_WORD = r"[^\W\d][\w.]*"
_WORDS = re.compile(rf"[\[(]?\s*{_WORD}(\s*,\s*{_WORD})*\s*[\])]?")


class Scope:
    """The user's variables, and the defaults set with %config."""

    def __init__(
        self, notebook: dict[str, Any], local: Mapping[str, Any], defaults: Mapping[str, Any]
    ) -> None:
        self.notebook, self.defaults = notebook, defaults
        self.variables = {**notebook, **local}  # a copy: what a magic names stays its own

    def value(self, code: str) -> Any:
        """Evaluate an expression. The bare name of a file that exists is that path."""
        try:
            value = eval(code, self.variables)
        except Exception as error:
            if path := files.found(code):
                return path
            if files.is_meant_as_file(code):
                with reading(code):  # which says what is missing, and the nearest names
                    pass
            raise self._explained(code, error) from error
        return (files.found(value) or value) if isinstance(value, str) else value

    def _explained(self, code: str, error: Exception) -> InputError:
        if spaced := files.starting_with(f"{code} "):
            return InputError(f"a file's name with a space needs quotes: {spaced[0]}")
        if isinstance(error, NameError) and error.name:
            hidden = ("In", "Out", "exit", "quit", "open", "get_ipython")
            visible = [k for k in self.variables if not k.startswith("_") and k not in hidden]
            return unknown("variable", error.name, [*visible, *files.names_here()])
        if isinstance(error, SyntaxError):
            return InputError(f"cannot read {code!r} as a variable, an expression or a file's name")
        if isinstance(error, InputError):
            return error
        return InputError(f"{code}: {type(error).__name__}: {error}")

    def option(self, name: str, code: str, options: Options) -> Any:
        """An option's value. A bare choice is that word, even if a variable has its name."""
        choices = [choice for option in options if option.name == name for choice in option.choices]
        is_word = code.isidentifier() and code not in self.variables
        if code.casefold() in choices or (choices and is_word):
            return code
        if name in _WRITTEN and self._bare_words(code, re.compile(r"[\w./\\~:-]+")):
            return code
        if name in (*_NAMING, *(option.name for option in options if option.kind is object)):
            is_table = hasattr(self.variables.get(code), "shape")
            if is_table and name not in _NAMING[:2]:
                return code
            if self._bare_words(code) and not (files.found(code) or files.is_meant_as_file(code)):
                words = re.findall(_WORD, code)
                return code if words == [code] else words
        return self.value(code)

    def _bare_words(self, code: str, form: re.Pattern[str] = _WORDS) -> bool:
        """Whether `code` has this form, and starts no word with a name that Python knows."""
        heads = {word.partition(".")[0] for word in re.findall(_WORD, code)}
        return bool(form.fullmatch(code)) and heads.isdisjoint([*self.variables, "None", "False"])

    def with_defaults(self, given: dict[str, Any], options: Options) -> dict[str, Any]:
        """`given`, plus those defaults that the analysis has a use for."""
        merged = dict(given)
        for name in ("seed", "n_jobs"):
            if self.defaults.get(name) is not None:
                merged.setdefault(name, self.defaults[name])
        for option in options:
            if option.name in self.defaults and option.name not in merged:
                value = self.defaults[option.name]
                settled = {read.name: held for read, held in options.applicable(merged)}
                if option.applies(settled) and (not option.choices or value in option.choices):
                    merged[option.name] = value
        return merged
