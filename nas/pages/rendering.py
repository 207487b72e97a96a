"""Fill a template. Every value is escaped, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from nas.screen.text import printable


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("nas.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment.get_template(template).render(values)
