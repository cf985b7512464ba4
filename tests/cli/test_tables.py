"""Every table on the terminal is laid out by one function."""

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


def test_no_rows_give_no_lines():
    assert table_lines([]) == []
