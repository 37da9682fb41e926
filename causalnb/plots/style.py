"""The look that all figures share. No pyplot: figures are safe to draw on any thread."""

from io import BytesIO
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text

from causalnb.plots.fonts import choose_fonts
from causalnb.plots.labels import wrapped

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PALETTE = (BLUE, ORANGE, GREEN, RED, "#CC79A7", "#56B4E9", "#F0E442", "#000000")
GREY, SLATE, INK, PALE = "#8A8A8A", "#555555", "#222222", "#E8F1F8"
SCREEN_SCALE = 1.5
NO_FONT = "Boxes stand for letters that no installed font has: add a Noto font, or save as SVG."


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot was ever imported."""

    _lettered = False
    _no_font: Text | None = None

    def draw(self, renderer: Any) -> None:
        """Draw the figure, in whichever fonts its labels need."""
        if not self._lettered and not choose_fonts(self):
            self._no_font = self.supxlabel(NO_FONT, fontsize=7.5, color=RED)
        self._lettered = True
        if self._no_font is not None:  # SVG keeps the letters, for the viewer's fonts to draw
            self._no_font.set_visible(self.canvas.get_default_filetype() != "svg")
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return png(self)


def new_figure(
    width: float, height: float, columns: int = 1, *, fitted: bool = True, **shape: Any
) -> tuple[Figure, Any]:
    """A white figure of this size in inches, and its axes, with margins `fitted` to the labels."""
    layout: Any = "constrained" if fitted else "none"
    figure = NotebookFigure((width, height), dpi=100, layout=layout, facecolor="white")
    axes = figure.subplots(ncols=columns, **shape)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=9)
    return figure, axes


def literal(text: object, longest: int = 40, lines: int = 1) -> str:
    """Users' text on `lines` of `longest` letters, in the form that matplotlib prints unchanged."""
    return wrapped(text, longest, lines).replace("$", r"\$")


def png(figure: Figure, scale: float = 1.0) -> bytes:
    """The figure as PNG bytes."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=figure.dpi * scale, metadata={"Software": None})
    return buffer.getvalue()
