"""Filling the HTML templates. Jinja escapes every value, and matplotlib escapes the text in figures."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from lv_pgmpy import plots
from lv_pgmpy.report.findings import Findings, as_cells

_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "lv-pgmpy"}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(findings: Findings, template: str = "report.html") -> str:
    """The page, or with "summary.html" the fragment for notebooks."""
    return _TEMPLATES.get_template(template).render(
        found=findings, model=findings.model, plots=plots, cells=as_cells, svg=_svg, image=_image
    )


def _svg(plot: Callable[..., Figure], *arguments: Any, **settings: Any) -> Markup:
    """A figure as an element of the page, so that the browser's search finds its names."""
    document = io.StringIO()
    with matplotlib.rc_context(_SVG), warnings.catch_warnings():
        # The browser draws the text, and has more fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = plot(*arguments, **settings)
        figure.savefig(document, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    # The only style sheet in it would apply to the whole page.
    element = re.sub(r"\A.*?(?=<svg)|<style.*?</style>", "", document.getvalue(), flags=re.DOTALL)
    # A wide figure shrinks only while its names stay legible, and then scrolls.
    return Markup(element.replace("<svg", f'<svg style="min-width: {0.55 * figure.get_figwidth():.1f}in"', 1))


def _image(plot: Callable[..., Figure], *arguments: Any, **settings: Any) -> str:
    """A figure as the source of an image, which notebooks keep where they would strip an SVG element."""
    return "data:image/svg+xml;base64," + base64.b64encode(_svg(plot, *arguments, **settings).encode()).decode()
