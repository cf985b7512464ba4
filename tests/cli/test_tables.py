"""Every table on the terminal is laid out by one function."""

import click
from rich.text import Text

from sondecast.cli._console import filled_table_lines, table_lines


def test_columns_line_up_by_their_width_on_the_screen():
    rows = [("Name", "Height", "Note"), ("富士山", "3776", ""), ("Säntis", "950", "windy")]
    assert table_lines(rows, right=[1], indent="  ") == [
        "  Name    Height  Note",
        "  富士山    3776",
        "  Säntis     950  windy",
    ]


def test_a_name_is_neither_markup_nor_a_command_to_the_terminal():
    rows = [("[bold]Ridge[/] :smile:", "1"), ("two\nlines\x1b[31m", "2")]
    assert table_lines(rows) == ["[bold]Ridge[/] :smile:  1", "two lines               2"]


def test_a_row_is_never_cut_or_wrapped_however_narrow_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    words = "word " * 100 + "end"
    assert table_lines([(words, "last")]) == [f"{words}  last"]


def test_a_column_that_no_row_fills_is_left_out():
    rows = [{"Name": "Ridge", "Wind": "", "Top": ""}, {"Name": "Peak", "Wind": "", "Top": "9"}]
    assert filled_table_lines(rows, right=["Top"]) == ["Name   Top", "Ridge", "Peak     9"]


def test_a_coloured_cell_keeps_its_colour_and_its_place():
    rows = [("2 m", Text("9", "red"), "·"), ("10 GHz", "100", "40")]
    lines = table_lines(rows, right=[1, 2], gap=1, least_width=3)
    assert [*map(click.unstyle, lines)] == ["2 m      9   ·", "10 GHz 100  40"]
    assert click.style("9", fg="red") in lines[0]


def test_no_rows_give_no_lines():
    assert table_lines([]) == []
