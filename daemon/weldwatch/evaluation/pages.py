"""Renders the pages of an evaluation."""

import jinja2

from weldwatch.resources import resource_folder


def render_evaluation(template: str, **values: object) -> str:
    loader = jinja2.FileSystemLoader(resource_folder("templates") / "evaluation")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return templates.get_template(template).render(values)
