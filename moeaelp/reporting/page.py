"""report.html, which needs no other file."""

import base64
from collections.abc import Mapping, Sequence
from importlib import resources

import jinja2

from moeaelp.reporting.answer.parts import Answer
from moeaelp.reporting.equation_files import DISCLAIMER
from moeaelp.reporting.figures.export import Rendering
from moeaelp.reporting.outline import Section
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import PlanManifest
from moeaelp.runs.sharing import ABOUT_PRIVACY, ABOUT_SHARING

_MOST_NOTICES = 6  # beside the answer; any others are under a fold in the same box


def page_html(
    view: View, answer: Answer, sections: Sequence[Section], drawn: Mapping[str, Rendering]
) -> bytes:
    source = resources.files(__package__).joinpath("report.html.j2").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    page = environment.from_string(source).render(
        view=view,
        answer=answer,
        sections=sections,
        drawn=drawn,
        notices=view.facts.notices,
        most_notices=_MOST_NOTICES,
        disclaimer=DISCLAIMER,
        privacy=_privacy(view),
    )
    return page.encode()


def _privacy(view: View) -> str:
    if isinstance(view.facts, PlanManifest) and not view.facts.notices:
        return ""  # only a pilot's notices can name an eye
    return ABOUT_SHARING if view.for_sharing else ABOUT_PRIVACY
