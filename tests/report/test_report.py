import csv

from hypothesis import given
from hypothesis import strategies as st

from yukawalab.report.content import Column, Report, Section, Table
from yukawalab.report.tables import to_latex, with_error, write_csv
from yukawalab.report.write import write_page


def test_rounding_follows_the_error():
    assert with_error(4331.4, 37.2) == "4,331 ± 37"
    assert with_error(0.016234, 0.000996) == "0.0162 ± 0.0010"
    assert with_error(3_851_234.0, 2345.0) == "3,851,200 ± 2,300"


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e6))
def test_rounding_moves_a_value_by_a_small_part_of_its_error(value, error):
    shown = float(with_error(value, error).split(" ± ")[0].replace(",", ""))
    assert abs(shown - value) <= 0.06 * error + 1e-15 * abs(value)


def test_users_text_stays_text(tmp_path):
    name = r"=<script>\input{x}_&%"
    table = Table("names", name, [Column("name", name)], [{"name": name}])
    assert r"\input" not in to_latex(table)
    assert r"\_\&\%" in to_latex(table)
    write_page(tmp_path / "page.html", Report(name, [Section(name, [name, table])], []), {}, {})
    assert "<script>" not in (tmp_path / "page.html").read_text()
    write_csv(tmp_path / "table.csv", [{"name": name, "value": -1.5}])
    assert list(csv.reader((tmp_path / "table.csv").read_text().splitlines()))[1] == [f"'{name}", "-1.5"]
