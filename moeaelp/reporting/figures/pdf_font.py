"""A small copy of DejaVu Sans for PDFs.

Matplotlib cuts the whole font down anew for each PDF, which takes as long as all the drawing.
"""

import io
from functools import cache
from pathlib import Path

import matplotlib as mpl
from filelock import FileLock
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.text import Text

from moeaelp.runs.files import write_whole

_CHARACTERS = frozenset([*map(chr, range(0x20, 0x7F)), *"\n±²µ×β–…−≤≥"])


def use_small_font(figure: Figure) -> None:
    """Sets the small font on each text whose characters are all in it."""
    for text in figure.findobj(Text):
        if _CHARACTERS.issuperset(text.get_text()):
            font = text.get_fontproperties()
            font.set_file(_small_font())
            font.set_family("sans-serif")  # each family listed is looked up at every measuring


@cache
def _small_font() -> Path:
    path = Path(
        mpl.get_cachedir(), f"moeaelp-dejavu-plain-{mpl.__version__}-{len(_CHARACTERS)}.ttf"
    )
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            # Kerning stays, and ligatures go: they would spoil a search for "Hoffer".
            # The old and simple table of kerning is far quicker to cut down than the new one.
            options = subset.Options(glyph_names=True, legacy_kern=True, hinting=False)
            options.drop_tables += ["FFTM", "MATH", "GDEF", "GPOS", "GSUB"]
            font = subset.load_font(Path(mpl.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), options)
            subsetter = subset.Subsetter(options)
            subsetter.populate(text="".join(_CHARACTERS))
            subsetter.subset(font)
            font.save(file := io.BytesIO())
            write_whole(path, file.getvalue())
    return path
