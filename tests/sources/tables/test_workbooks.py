import random

import numpy as np
import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text

from lookalike import InputError, aggregate, rank
from lookalike.sources.tables.mappings import read_mapping_with_lines
from tests.drawings import characters

RATINGS = [["A study"], [], [None, "image", "p", "q"], [None, 7, 4.5, 5], [None, 12, 1.234, None], [None, 3, 2, 3]]
GROUPS = [["image", "group"], [7, "near"], [12, "far"]]
NOTES = [["Name", "the study"], ["Asked in", "May"]]


def xlsx(path, sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)


def xls(path, sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for line, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(line, column, value)
    book.save(path)


def ods(path, sheets):
    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for row in rows:
            sheet.addElement(line := table.TableRow())
            for value in row or [None]:
                if isinstance(value, str):
                    line.addElement(cell := table.TableCell(valuetype="string"))
                    cell.addElement(text.P(text=value))
                else:
                    line.addElement(table.TableCell(valuetype="float", value=value) if value else table.TableCell())
    book.save(path)


def order(path):
    return [item.id for item in aggregate(path).ranking]


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_each_reader_finds_its_sheet(tmp_path, write):
    path = tmp_path / f"study.{write.__name__}"
    write(path, {"empty": [], "notes": NOTES, "groups": GROUPS, "ratings": RATINGS})
    assert order(path) == ["7", "3", "12"]
    assert read_mapping_with_lines(path, ["group"]) == ({"7": "near", "12": "far"}, {"7": 2, "12": 3})


def test_of_several_tables_the_user_chooses(tmp_path):
    path, other = tmp_path / "study.xlsx", [["image", "score"], [1, 2], [2, "good"]]
    xlsx(path, {"May": RATINGS, "June": other})
    with pytest.raises(InputError, match=r"sheets 'May', 'June'; choose one, as in .*study.xlsx#sheet=May"):
        order(path)
    assert order(f"{path}#sheet=may") == ["7", "3", "12"]
    with pytest.raises(InputError, match=r"study.xlsx#sheet=June, line 3: 'good'"):
        order(f"{path}#sheet=June")
    with pytest.raises(InputError, match="no sheet 'July', only 'May', 'June'"):
        order(f"{path}#sheet=July")
    xlsx(path, {"May": RATINGS, "hidden": other})
    assert order(path) == ["7", "3", "12"]


def test_merged_cells_count_in_each_row_and_remarks_beside_the_table_do_not(tmp_path):
    book = openpyxl.Workbook()
    for row in [["judge", "image", "score"], ["p", "x", 1], [None, "y", 2, None, "look again"], ["q", "x", "#N/A"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "study.xlsx")
    assert aggregate(tmp_path / "study.xlsx").agreement == {"p": 1}


def test_a_stray_cell_far_away_is_refused_at_once(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "image"
    book.save(tmp_path / "study.xlsx")
    with pytest.raises(InputError, match="limit"):
        order(tmp_path / "study.xlsx")


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_a_damaged_workbook_gives_a_result_or_an_error(tmp_path, write):
    chance, path, refused = random.Random(0), tmp_path / f"study.{write.__name__}", 0
    write(path, {"ratings": RATINGS})
    whole = path.read_bytes()
    for _ in range(1500 if write is xls else 200):
        content = bytearray(whole[: chance.choice([None, None, chance.randrange(len(whole))])])
        for _ in range(3):
            content[chance.randrange(len(content))] = chance.randrange(256)
        path.write_bytes(content)
        try:
            order(path)
        except InputError:
            refused += 1
    assert refused > 20


def test_one_workbook_gives_rank_its_judgements_groups_and_truth(tmp_path):
    path, images = tmp_path / "study.xlsx", characters(3)
    sheets = {
        "judged": [["Timestamp", "How good? [0]", "How good? [1]", "How good? [2]"], ["1 May", 7, 2, 4]],
        "new": [["left", "right", "winner"], [0, 1, "right"], [2, 0, "left"], [1, 2, "right"]],
        "groups": [["image", "group"], [0, "Far"], [1, "far"], [2, "near"]],
    }
    xlsx(path, sheets)
    tables = {"groups": path, "truth": f"{path}#sheet=new"}
    result = rank(np.roll(images, -1, 0), images, f"{path}#sheet=judged", method="pixels", one_to_one=True, **tables)
    assert [image.id for image in result.ranking] == [2, 1, 0]
    assert [group.size for group in result.groups] == [1, 2]
    assert result.truth.images.kendall_tau == 1
