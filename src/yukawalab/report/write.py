"""Writing a report: one self-contained page, and each table and figure as files of its own."""

import base64
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import jinja2
import matplotlib

from yukawalab.report.content import Figure, Report, Table, Tables
from yukawalab.report.style import STYLE
from yukawalab.report.tables import cell, to_latex, write_csv

Publish = Callable[[str], AbstractContextManager[Path]]  # a file's name → the path to write it at


def write_report(tables: Tables, report: Report, provenance: Mapping[str, object], publish: Publish) -> None:
    for name, rows in tables.items():
        with publish(f"tables/{name}.csv") as path:
            write_csv(path, rows)
    images = {}
    for item in (item for section in report.sections for item in section.content):
        if isinstance(item, Table):
            with publish(f"tables/{item.name}.tex") as path:
                path.write_text(to_latex(item), encoding="utf-8")
        elif isinstance(item, Figure):
            images[item.name] = base64.b64encode(_write_figure(item, publish)).decode()
    with publish("report.html") as path:
        write_page(path, report, provenance, images)


def write_page(path: Path, report: Report, provenance: Mapping[str, object], images: Mapping[str, str]) -> None:
    """`images` are the figures' PNG files, in base 64. A page that is not of one run has no `provenance`."""
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True)
    path.write_text(template.render(report=report, provenance=provenance, images=images, cell=cell), encoding="utf-8")


def _write_figure(figure: Figure, publish: Publish) -> bytes:
    with matplotlib.rc_context(STYLE):
        drawn = figure.draw()
        with publish(f"figures/{figure.name}.pdf") as path:
            drawn.savefig(path, metadata={"CreationDate": None})
        drawn.set_layout_engine("none")  # laid out once, for the PDF
        with publish(f"figures/{figure.name}.png") as path:
            drawn.savefig(path)
            return path.read_bytes()
