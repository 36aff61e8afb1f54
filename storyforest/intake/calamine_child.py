"""A script: an xls, xlsb or ods workbook on standard input, and a line of JSON for each row on the output.

python-calamine holds a whole sheet in memory, and ends the process if there is none left. A few hundred bytes
of ods can ask for gigabytes, so it runs in a process of its own, under the limit given as the argument.
"""

import io
import json
import sys
from contextlib import suppress
from datetime import date, time


def main(max_bytes: int) -> None:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with suppress(ImportError, ValueError):  # Not every system has these limits.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                rows = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                for number, cells in enumerate(rows, 1):
                    if any(cells):
                        print(json.dumps([sheet.name, number, [_plain(cell) for cell in cells]], default=str))
    except CalamineError as error:
        sys.exit(str(error))


def _plain(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell.isoformat() if isinstance(cell, date | time) else cell


if __name__ == "__main__":
    main(int(sys.argv[1]))
