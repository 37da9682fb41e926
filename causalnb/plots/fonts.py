"""Fonts for the scripts that matplotlib's own font lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

# Ships with matplotlib, and has a box for every letter. Unless it is asked for by name,
# matplotlib warns of each box at each drawing.
BOXES = "Last Resort High-Efficiency"


def choose_fonts(figure: Figure) -> bool:
    """Give each text the installed fonts that it needs. False if some letters have none."""
    complete = True
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = {c for c in text.get_text() if c != "\n" and not own.get_char_index(ord(c))}
            others = [_family_with(letter) for letter in sorted(lacking)]
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *others])))
            complete &= BOXES not in others
    return complete


@cache
def _family_with(letter: str) -> str:
    for face in _faces():  # opened one at a time: there may be more than a process can hold open
        with suppress(OSError, RuntimeError):
            if FT2Font(face.fname, face_index=face.index).get_char_index(ord(letter)):
                return face.name
    return BOXES


@cache
def _faces() -> list[font_manager.FontEntry]:
    """One upright face of each family, sans-serif ones first."""
    manager = font_manager.fontManager
    # Matplotlib lists the fonts only once, so it misses those that were installed since.
    for path in set(font_manager.findSystemFonts()) - {face.fname for face in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # not every font file can be drawn
            manager.addfont(path)
    upright = {
        face.name: face
        for face in sorted(manager.ttflist, key=lambda face: face.weight == 400)
        if face.style == "normal" and "lastresort" not in face.name.replace(" ", "").lower()
    }
    return sorted(upright.values(), key=lambda f: (f.weight != 400, "Sans" not in f.name, f.name))
