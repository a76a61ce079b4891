"""The Data page: sheets, column types, overruled choices and several files at once."""

import xlsxwriter

_DROP_TWO = """
const files = new DataTransfer();
for (const name of ["a.csv", "b.csv"]) files.items.add(new File(["x\\n1\\n"], name));
const drop = new DragEvent("drop", { dataTransfer: files, bubbles: true, cancelable: true });
document.querySelector(".drop-zone").dispatchEvent(drop);
"""


def read_again(user):
    before = user.query["data"]
    user.press("Read again")
    user.until(lambda: user.query.get("data") != before and "job" not in user.query)
    user.settle()
    if not user.all(".disclosure[open]"):
        user.press("Change how the file is read")


def test_sheets_types_and_choices_that_cannot_hold(visit, empty_workspace, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sales, staff = book.add_worksheet("Sales"), book.add_worksheet("Staff")
        sales.write_row("A1", ["Sales in 2024"])
        sales.write_row("A2", ["day", "kind", "margin"])
        sales.write_column("A3", ["25/01/2024", "02/03/2024", "03/03/2024"])
        sales.write_column("B3", ["020", "060", "120"])
        sales.write_column("C3", [0.25, 0.07, 0.5], book.add_format({"num_format": "0%"}))
        staff.write_column("A1", ["name", "Ann", "Bo"])
    user = visit(empty_workspace, "/data")
    user.driver.execute_script(_DROP_TWO)
    user.sees("You dropped 2 files, and none was read")
    assert not empty_workspace.uploads.list()

    user.upload(tmp_path / "book.xlsx")
    user.sees("Date\nText\nNumber (%)", ".ag-root")
    user.press("Change how the file is read")
    user.pick("input[id*=header_row]", "Row 2")
    user.pick("input[id*=date_order]", "Month first")
    user.pick("input[id*=number_columns]", "kind")
    user.click("h1")
    read_again(user)
    user.sees("'25/01/2024' cannot be month first as chosen, so the dates were read day first")
    user.sees("Date\nNumber\nNumber (%)", ".ag-root")

    user.pick("input[id*=sheet]", "Staff")
    read_again(user)
    staff, sales = empty_workspace.datasets.list()
    assert (sales.name, sales.rows) == ("book.xlsx", 3)
    assert (staff.name, staff.rows, staff.columns) == ("book.xlsx, Staff", 2, ("name",))
