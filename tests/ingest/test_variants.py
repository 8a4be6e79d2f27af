"""Files as people save them give the same year as clean ones."""

import io
import re

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from ingest.years import everything, scores
from programmes import Folder
from pyarrow import parquet

CLEAN = {
    "responses": "candidate,form,site,q1,q2,q3\nZoë,1,Köln,A,2,\n李,2,Köln,,0,B\n007,1,Graz,C,,\n",
    "items": "item,key,max_score,role\nq1,A|B,1,scored\nq2,,2,\nq3,B,,pilot\n",
    "forms": "form,item,position\n1,q1,1\n1,q2,2\n2,q3,1\n2,q2,2\n",
    "decisions": "action,target,value,by,reason\nrekey,q1,C,Board,Review\n",
}


def header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


def full_width(match):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in match[0])


TEXT = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "upper case header": header(str.upper),
    "spaces in the header": header(lambda line: line.replace("_", " ").title()),
    "lower case options": lambda text: re.sub(r"\b[ABC]\b", lambda m: m[0].lower(), text),
    "stray spaces": lambda text: text.replace(",", " , "),
    "no-break spaces": lambda text: text.replace(",", "\xa0,"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n \n"),
    "title": lambda text: 'Candidate\nExam "2024; final, item list\n\n' + text,
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "1.0": lambda text: re.sub(r"\b([0-2])\b", r"\1.0", text),
    "1,0": lambda text: re.sub(r"\b([0-2])\b", r"\1,0", text.replace(",", ";")),
    "exponents": lambda text: re.sub(r"\b([0-2])\b", r"\1.000000000000000000e+00", text),
    "full width": lambda text: re.sub(r"\b([0-2ABC]|pilot)\b", full_width, text),
    "quoted": lambda text: re.sub(r"([^,\n]+)", r'"\1"', text),
    "quoted after a space": lambda text: re.sub(r"([^,\n]+)", r' "\1"', text),
    "empty last columns": lambda text: text.replace("\n", ",,\n"),
    "separator after rows": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "separator after the header": header(lambda line: line + ","),
    "row numbers": lambda text: "," + text.rstrip().replace("\n", "\n5,"),
    "decomposed accents": lambda text: text.replace("ë", "e\u0308").replace("ö", "o\u0308"),
}


@pytest.fixture
def same(read):
    """Asserts that the clean year is unchanged when some of its files are replaced."""
    clean = everything(read(**CLEAN, attributes=["site"]))

    def check(files, **settings):
        replaced = {re.split("[._]", name)[0] for name in files}
        kept = {name: text for name, text in CLEAN.items() if name not in replaced}
        assert everything(read(files=files, **kept, attributes=["site"], **settings)) == clean

    return check


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), dtype={"candidate": str}, **options)


def workbook(*sheets):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            for text in sheets:
                sheet = book.add_worksheet()
                sheet.write(0, 0, "Exam 2024")
                for row, line in enumerate(text.splitlines(), 2):
                    cells = [int(c) if len(c) == 1 and c.isdigit() else c for c in line.split(",")]
                    sheet.write_row(row, 1, cells)

    return write


@pytest.mark.parametrize("change", TEXT.values(), ids=TEXT)
def test_text_variants(same, change):
    same({f"{name}.csv": change(text).encode() for name, text in CLEAN.items()})


def test_short_rows_in_a_small_table(same):
    same({"items.csv": CLEAN["items"].replace(",\n", "\n")})


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
def test_another_encoding_is_a_setting_that_the_message_names(same, refusal, encoding):
    files = {f"{name}.txt": ("Title\n" + text).encode(encoding) for name, text in CLEAN.items()}
    assert "as in encoding: windows-1252" in refusal(files=files)
    same(files, encoding=encoding)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("row", ["Zoë,0", "Geprüft"])
def test_a_bad_byte_far_down_the_file(refusal, row):
    rows = "".join(f"p{n},1\n" for n in range(5000))
    assert "is not UTF-8 text" in refusal(f"candidate,a\n{rows}{row}\n".encode("cp1252"))


def test_workbooks(same, refusal):
    same({f"{name}.xlsx": workbook("Notes", text) for name, text in CLEAN.items()})
    twice = workbook(CLEAN["responses"], CLEAN["responses"])
    assert "the sheets 'Sheet1', 'Sheet2'" in refusal(files={"responses.xlsx": twice})
    assert "row 4, column 'a'" in refusal(files={"responses.xlsx": workbook("candidate,a\np,x")})


def test_two_sheets_with_no_column_to_tell_them_by(tmp_path):
    workbook("a,b\n1,0", "Notes")(tmp_path / "marks.xlsx")
    outcome = Folder(tmp_path).rasch("calibrate", "marks.xlsx", "--numbered", status=1)
    assert "the sheets 'Sheet1', 'Sheet2' each have something in them" in outcome.err


def test_a_column_of_mixed_cells_reads_as_each_was_typed(read):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["candidate", 1, True, 2.5])
            sheet.write_column(0, 1, ["a", 1, "0", None])

    year = read(files={"responses.xlsx": write}, blank="omitted")
    assert year.candidates["candidate"].tolist() == ["1", "True", "2.5"]
    assert scores(year.scored) == [[1], [0], [-1]]


def test_a_failed_formula_is_not_a_blank(refusal):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["candidate", "a", "b"])
            sheet.write_row(1, 0, ["p", 1])
            sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")

    assert "column 'b': '#DIV/0!'" in refusal(files={"responses.xlsx": write}, blank="omitted")


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t,
        lambda t: t.convert_dtypes(),
        lambda t: t.astype("category"),
        lambda t: t.set_index(t.columns[0]),
        lambda t: t.set_axis(t.index.astype(str)),
    ],
    ids=["floats", "nullable", "categories", "ids as the index", "unnamed index"],
)
def test_parquet(same, change):
    same({f"{name}.parquet": change(frame(text)).to_parquet for name, text in CLEAN.items()})


def test_parquet_with_string_views(same):
    columns = frame(CLEAN["responses"]).astype("string").to_dict("list")
    table = pa.table({name: pa.array(cells, pa.string_view()) for name, cells in columns.items()})
    same({"responses.parquet": lambda path: parquet.write_table(table, path)})


def test_parquet_whose_text_is_not_utf8(refusal):
    ids = pa.array([b"Ren\xe9", b"b"]).view(pa.string())
    table = pa.table({"candidate": ids, "a": [0, 1]})
    error = refusal(files={"responses.parquet": lambda path: parquet.write_table(table, path)})
    assert "responses.parquet cannot be read as Parquet" in error


@pytest.mark.parametrize(("ending", "writer"), [("sav", "write_sav"), ("xpt", "write_xport")])
def test_spss_and_sas(same, ending, writer):
    write = getattr(pytest.importorskip("pyreadstat"), writer)
    same({f"responses.{ending}": lambda path: write(frame(CLEAN["responses"]), str(path))})


def test_a_transport_file_that_was_cut_short(refusal):
    def write(path):
        table = frame("candidate,a\n" + "".join(f"p{n},{n % 2}\n" for n in range(50)))
        pytest.importorskip("pyreadstat").write_xport(table, str(path))
        path.write_bytes(path.read_bytes()[:-100])

    assert "may have been cut short" in refusal(files={"responses.xpt": write})


def test_spss_missing_values_stay_codes(read):
    write = pytest.importorskip("pyreadstat").write_sav
    table = frame("candidate,a,b\np,1,6\nq,0,1\n")
    files = {"responses.sav": lambda path: write(table, str(path), missing_ranges={"b": [6]})}
    assert read(files=files, not_reached_codes=["6"]).items["n_not_reached"].tolist() == [0, 1]


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "sav", "sas7bdat"])
def test_a_file_that_is_not_what_its_name_says(refusal, ending):
    assert f"2024/responses.{ending}" in refusal(files={f"responses.{ending}": CLEAN["responses"]})


def test_a_vendors_names_and_extra_columns(same):
    text = CLEAN["responses"].replace("\n", ",x\n").replace("candidate,form", "Reg No,Booklet")
    columns = {"candidate": "reg no", "form": ["Version", "Booklet"]}
    same({"responses.csv": text}, columns=columns, ignore_columns=["X"])


def test_r_writes_na_for_a_blank(same):
    files = {f"{name}.csv": re.sub(r",(?=[,\n])", ",NA", text) for name, text in CLEAN.items()}
    same(files, blank_codes=["NA"])


def test_a_year_in_parts(same, refusal):
    parts = {
        "responses_a.csv": "candidate,form,site,q1,q2\nZoë,1,Köln,A,2\n",
        "responses_b.tsv": "q3\tq2\tform\tsite\tcandidate\nB\t0\t2\tKöln\t李\n",
        "responses_c.xlsx": workbook("candidate,form,site,q1,q2\n007,1,Graz,C,"),
    }
    same(parts)
    again = parts | {"responses_d.csv": parts["responses_a.csv"]}
    assert "candidate in 2024/responses_a.csv, row 2" in refusal(files=again, attributes=["site"])


def test_response_strings(same, read, refusal):
    text = "candidate,form,site,responses\nZoë,1,Köln,A2\n李,2,Köln,b0\n007,1,Graz,C \n"
    same({"responses.csv": text})
    items = "item,key\nb,B\na,A\n"
    assert scores(read("candidate,response\np, A\n", items=items, blank="omitted").scored) == [
        [0, 1]
    ]
    assert "1 characters for 2 items" in refusal("candidate,response\np,A\n", items=items)
    assert "'response', character 2: '*'" in refusal("candidate,response\np,A*\n", items=items)
