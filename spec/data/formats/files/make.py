"""Writes the fixtures in this folder with the programs that people use.

It needs Debian's python3-numpy, python3-openpyxl and python3-xlsxwriter.
"""
from datetime import date, datetime, time

import numpy
import openpyxl
import xlsxwriter

ROWS = [
    ["day", "moment", "clock", "note", "paid", "y"],
    [date(2024, 2, 29), datetime(2024, 2, 29, 23, 59, 59), time(6, 30), 'a, "b"\nc', True, 1.1],
    [date(1999, 12, 31), datetime(2000, 1, 1), time(0, 0, 1), "好瓜 & <é>", False, 0.1 + 0.2],
    [date(1904, 1, 2), None, None, None, True, -3],
]

book = openpyxl.Workbook()
for row in ROWS:
    book.active.append(row)
sums = book.create_sheet("Sums")
for row in [["a", "twice", "y"], [1, "=A2*2", 5], [2, 4, 6]]:
    sums.append(row)
book.save("openpyxl.xlsx")

# The second has inline strings, and the 1904 date system of old Macs.
for name, options in [("shared.xlsx", {}), ("inline_1904.xlsx", {"constant_memory": True, "date_1904": True})]:
    with xlsxwriter.Workbook(name, options) as book:
        codes = ["dd/mm/yyyy", "[$-409]d-mmm-yy h:mm AM/PM", "hh:mm:ss", "General", "General", '0.0 "days"']
        formats = [book.add_format({"num_format": code}) for code in codes]
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data")
        sheet.write("B2", "Payments, by day")
        for i, row in enumerate(ROWS):
            for j, value in enumerate(row):
                sheet.write(i + 3, j + 1, value, formats[j])
        sheet.write_blank("K40", None, formats[0])
        sums = book.add_worksheet("Sums")
        sums.write_row(0, 0, ["a", "inverse", "y"])
        for i, (a, inverse, y) in enumerate([(2, 0.5, "p"), (0, "#DIV/0!", "q")], 1):
            sums.write(i, 0, a)
            sums.write_formula(i, 1, f"=1/A{i + 1}", None, inverse)
            sums.write_formula(i, 2, f'="{y}"', None, y)

x = numpy.array([[1, 2], [3, 4.5], [5, 6]], dtype=numpy.float32)
numpy.savez_compressed("pair.npz", X=x, y=numpy.array(["cat", "好瓜", "cat"]), names=numpy.array([{}, {}]))
numpy.savez("unnamed.npz", x, numpy.array([7, 8, 9]))
numpy.savez("split.npz", x_train=x, y_train=numpy.array([0, 1, 0]), x_test=x[:1], y_test=numpy.array([b"no"]))
