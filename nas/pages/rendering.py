"""Fill a template. Every value is escaped, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from nas.screen.text import printable

PALETTE = ("#f32", "#0c5", "#27f", "#fc0", "#d3f", "#0dd", "#f80", "#f9c", "#9d0", "#963")


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("nas.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        # Markup, a subclass, is our own.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals["palette"] = PALETTE
    return environment.get_template(template).render(values)
