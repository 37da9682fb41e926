"""A panel's place in the notebook: the cells that hold it, and the picture that is saved."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

from IPython import get_ipython

from causalnb.jupyter.panels.calls import is_literal
from causalnb.output.display import text_html

# Without its kernel the panel's own output, just before the caption, holds only an error.
_HIDE_ERROR = (
    "<style>.jp-OutputArea-child:has(+ * .causalnb-caption) .jupyter-widgets.jp-OutputArea-output"
    ":not(:has(*)) { display: none }</style>"
)
Still = list[dict[str, str]]  # the data of two outputs: a caption and a picture


def _request() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if kernel is not None else {}


def unattended() -> bool:
    """Whether a program, such as nbconvert, runs the notebook: it takes no later updates."""
    return _request().get("content", {}).get("allow_stdin") is False


class Cells:
    """The cells that made or show a panel. Once all have run again or gone, it is abandoned."""

    def __init__(self, after_cell: Callable[[], None], abandoned: Callable[[], None]) -> None:
        self._abandoned = abandoned
        self._hooks = {
            "pre_run_cell": lambda info: self.release(info.cell_id),
            "post_run_cell": lambda _: after_cell(),
        }
        self._shell: Any = None
        self.holding: set[str] = set()

    def hold(self) -> None:
        """Count the cell that is running, and follow those to come."""
        self.holding |= {_request().get("metadata", {}).get("cellId")} - {None}
        if self._shell is None and (shell := get_ipython()) is not None:
            self._shell = shell
            for event, hook in self._hooks.items():
                shell.events.register(event, hook)

    def release(self, cell: str | None) -> None:
        if cell in self.holding:
            self.holding.remove(cell)
            if not self.holding:
                self.close()
                self._abandoned()

    def close(self) -> None:
        for event, hook in self._hooks.items() if self._shell is not None else ():
            self._shell.events.unregister(event, hook)
        self._shell = None


def _caption(*lines: str, code: str = "") -> dict[str, str]:
    html = "".join(f"<p>{text_html(line)}</p>" for line in lines)
    html += f"<pre>{text_html(code)}</pre>" * bool(code)
    return {
        "text/html": f'<div class="causalnb-caption mathjax_ignore">{_HIDE_ERROR}{html}</div>',
        "text/plain": "\n".join([*lines, code]).strip(),
    }


def no_still(kind: str) -> Still:
    """What is saved of a panel without a result."""
    return [_caption(f"The {kind} panel of causalnb. Run this cell to use it."), {}]


def still_of(kind: str, result: Any, code: str, figure: Any) -> Still:
    """What is saved of a result."""
    from causalnb.plots.style import png

    settings = ", ".join(
        f"{name} = {value}"
        for name, value in (result.options | {"seed": result.seed}).items()
        if value not in (None, {}) and is_literal(value) and len(str(value)) < 80
    )
    caption = _caption(
        f"Saved picture of the {kind} panel; run this cell to use the panel. {result.summary()}",
        f"Settings: {settings}.",
        code=code,
    )
    picture = b64encode(png(figure)).decode()
    return [caption, {"image/png": picture, "text/plain": f"Picture of the {kind} panel's result"}]
