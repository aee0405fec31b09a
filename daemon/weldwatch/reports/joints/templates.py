"""The templates of the documents on joints. They have the shift report's logo and filters."""

import jinja2

from weldwatch.assessment.decisions import ROUTINE_REASON
from weldwatch.config import Settings
from weldwatch.reports.joints.content import diameter_of, position_of, size_of
from weldwatch.reports.joints.drawing import draw_joint
from weldwatch.reports.rendering import Renderer
from weldwatch.resources import resource_folder

JOINT_GLOBALS = {
    "diameter_of": diameter_of,
    "draw_joint": draw_joint,
    "position_of": position_of,
    "size_of": size_of,
    "routine_reason": ROUTINE_REASON,
}


def document_templates(settings: Settings) -> jinja2.Environment:
    # A signed record shortens nothing, as the shift report does with long names.
    templates = Renderer(settings).environment.overlay(
        loader=jinja2.FileSystemLoader(resource_folder("templates") / "joints"), finalize=None, auto_reload=False
    )
    templates.filters["day"] = lambda moment: settings.calendar.local(moment).date().isoformat()
    templates.globals |= JOINT_GLOBALS
    return templates
