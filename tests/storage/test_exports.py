import io

from rltui.storage.exports import write_csv


def test_csv_has_no_control_characters_or_formulas():
    file = io.StringIO()
    write_csv(file, [["angle\x1b[2J", "Q a\nb\x00", "\t=1", "γ\x9b\u202e"], ["=1", -1.0, 0.5, None]])
    assert file.getvalue() == "angle?[2J,Q a?b?,?=1,γ??\r\n'=1,-1,0.5,\r\n"
