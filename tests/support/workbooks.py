"""Writes workbooks for the tests of weld logs and label tables."""

import io
import zipfile

import openpyxl
import xlwt


def workbook(**sheets_rows):
    """A cell is its value, or a pair of its value and its number format."""
    book = openpyxl.Workbook()
    for name, rows in sheets_rows.items():
        sheet = book.create_sheet(name)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = number_format or written.number_format
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return file.getvalue()


def rewritten(data, replacements):
    package = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: package.read(name).decode() for name in package.namelist()}
    for old, new in replacements.items():
        assert any(old in text for text in parts.values()), old
        parts = {name: text.replace(old, new) for name, text in parts.items()}
    return zipped(parts)


def saved_as_strict(book):
    book.iso_dates = True
    names = ("spreadsheetml", "officeDocument", "drawingml")
    strict = {f"schemas.openxmlformats.org/{name}/2006/": f"purl.oclc.org/ooxml/{name}/" for name in names}
    return rewritten(saved(book), strict | {"<workbook ": '<workbook conformance="strict" '})


def saved_as_xls(book):
    old = xlwt.Workbook()
    for sheet in book:
        copy = old.add_sheet(sheet.title, cell_overwrite_ok=True)
        copy.visibility = int(sheet.sheet_state != "visible")
        for cells in sheet.merged_cells.ranges:
            copy.merge(cells.min_row - 1, cells.max_row - 1, cells.min_col - 1, cells.max_col - 1)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
            copy.write(cell.row - 1, cell.column - 1, cell.value, xlwt.easyxf(num_format_str=cell.number_format))
    return saved(old)


def ods(tables):
    """Takes the XML of the tables. One with the style "hidden" is hidden."""
    names = ("office", "style", "table", "text")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    content = f"""<office:document-content {spaces}><office:automatic-styles>
        <style:style style:name="hidden"><style:table-properties table:display="false"/></style:style>
        </office:automatic-styles><office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>
        </office:document-content>"""
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})
