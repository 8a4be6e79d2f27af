"""Random years against a cell-by-cell scorer, and damaged files against the readers."""

import contextlib
import random

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ingest.years import X, decisions, scores

from rasch_engine.errors import InputError
from rasch_engine.formats import binary, delimited
from rasch_engine.formats.vocabulary import Vocabulary
from rasch_engine.programme.settings.reading import ReadingSettings
from rasch_engine.steps.ingest import long, read_starting_bank

CODES = {"omitted_codes": ["9"], "not_reached_codes": ["6"]}


def random_year(rng, n):
    """Forms as {item: (key, role)}, and candidates as (id, form, {item: response})."""
    items = [f"i{at}" for at in range(7)]
    forms = {
        form: {
            item: (
                rng.choice("ABCD") if item < "i5" else "",
                rng.choice(["scored"] * 3 + ["pilot"]),
            )
            for item in rng.sample(items, rng.randint(2, 7))
        }
        for form in "FGH"
    }
    people = []
    for person in range(n):
        form = rng.choice("FGH")
        cells = {
            i: rng.choice([*("ABCD" if key else "012"), "", "9", "6"])
            for i, (key, _) in forms[form].items()
        }
        people.append((f"p{person}", form, cells))
    return items, forms, people


def expected(items, forms, people):
    counted = {
        item for form in forms.values() for item, (_, role) in form.items() if role == "scored"
    }
    scored, calibration = {}, {}
    for name, form, cells in people:
        scored[name] = [X] * len(items)
        if set(cells.values()) <= {"", "9", "6"}:
            continue
        calibration[name] = [X] * len(items)
        for item, cell in cells.items():
            key, role = forms[form][item]
            score = 0 if cell in ("", "9", "6") else int(cell == key) if key else int(cell)
            if role == "scored":
                scored[name][items.index(item)] = score
            if cell != "6" and (role == "scored" or item not in counted):
                calibration[name][items.index(item)] = score
    return scored, calibration


@pytest.mark.parametrize("seed", range(12))
def test_every_layout_and_row_order_gives_the_right_scores(read, monkeypatch, seed):
    monkeypatch.setattr(long, "BIN", 8)
    monkeypatch.setattr(binary, "BLOCK_CELLS", 1)
    monkeypatch.setattr(delimited, "PIECE", 2000)
    rng = random.Random(seed)
    items, forms, people = random_year(rng, 300)
    files = {
        "items": "item,max_score\n" + "".join(f"{i},{1 if i < 'i5' else 2}\n" for i in items),
        "forms": "form,item,key,role\n"
        + "".join(f"{f},{i},{k},{r}\n" for f in forms for i, (k, r) in forms[f].items()),
    }
    rows = [(p, f, i, c) for p, f, cells in people for i, c in cells.items() if c or seed % 2]
    rows += [(p, f, "", "") for p, f, _ in people]
    layouts = [
        pd.DataFrame(
            [{"candidate": p, "form": f} | dict.fromkeys(items) | c for p, f, c in people]
        ),
        pd.DataFrame(rows, columns=["candidate", "form", "item", "response"]),
        pd.DataFrame(
            [(p, f, "".join(c or " " for c in cells.values())) for p, f, cells in people],
            columns=["candidate", "form", "responses"],
        ),
    ]
    scored, calibration = expected(items, forms, people)
    for table in layouts:
        table = table.sample(frac=1, random_state=seed)
        for file in ({"responses.csv": table.to_csv}, {"responses.parquet": table.to_parquet}):
            year = read(files=file, **files, **CODES)
            names = year.candidates["candidate"]
            assert names.tolist() == table["candidate"].unique().tolist()
            assert dict(zip(names, scores(year.scored), strict=True)) == scored
            sample = names[year.candidates["in_sample"]]
            assert dict(zip(sample, scores(year.calibration), strict=True)) == calibration


@given(st.lists(st.lists(st.none() | st.text(max_size=4), max_size=30)), st.integers(0, 5000))
def test_a_vocabulary_numbers_texts_as_a_dict_does(blocks, many):
    numbers, truth = {}, {}
    vocabulary = Vocabulary(lambda text: numbers.setdefault(text, len(numbers)))
    for block in [*blocks, [str(n) for n in range(many)], *blocks]:
        codes = vocabulary.encode(pa.array(["skipped", *block], pa.string())[1:])
        assert codes.tolist() == [truth.setdefault(text or "", len(truth)) for text in block]


def test_neighbours_that_differ_in_one_letter_get_other_codes():
    texts = []
    for length in range(1, 27):
        for at in range(length):
            texts += ["a" * length, "a" * length, "a" * at + "b" + "a" * (length - at - 1)]
    numbers = {}
    vocabulary = Vocabulary(lambda text: numbers.setdefault(text, len(numbers)))
    assert vocabulary.encode(pa.array(texts)).tolist() == [numbers[text] for text in texts]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_may_be_cut_into_pieces_anywhere(read, monkeypatch, newline):
    rows = [f'p{n},{n % 2},"one{newline}two, ""three"""{newline} ' for n in range(4)]
    text = newline.join(["candidate,a,comment", *rows]).encode()
    for size in range(1, 40):
        monkeypatch.setattr(delimited, "PIECE", size)
        assert scores(read(text, ignore_columns=["comment"]).scored) == [[0], [1], [0], [1]]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_no_cut_splits_a_letter_or_moves_a_row(read, refusal, monkeypatch, newline, encoding):
    lines = ['\ufeffRésumé of 5" disks', "candidate,a", "Zoë,1", "", '"李",0', "Åsa,1"]
    good, unclosed = (newline.join([*lines, *more]) for more in ([], ['"p,1', "q,0"]))
    for size in range(1, 30):
        monkeypatch.setattr(delimited, "PIECE", size)
        year = read(good.encode(encoding), encoding=encoding)
        assert year.candidates["candidate"].tolist() == ["Zoë", "李", "Åsa"]
        assert "row 7: a quotation mark" in refusal(unclosed.encode(encoding), encoding=encoding)


@pytest.mark.parametrize("seed", range(40))
def test_any_quoting_survives_any_cut(read, monkeypatch, seed):
    rng = random.Random(seed)
    notes = ["", '""', '5" disk', '"a\nb"', '"a\r\n"', '"\n,"', '"""\n"""', '"a""\nb"', 'a""']
    notes, newline = rng.sample(notes, 3), rng.choice(["\n", "\r\n", "\r"])
    rows = [f"{rng.choice(notes)},p{n},{n % 2},{rng.choice(notes)}" for n in range(8)]
    text = newline.join(["x,candidate,a,y", *rows, ""]).encode()
    for size in (1, rng.randrange(2, 30), rng.randrange(30, 100), 2**21):
        monkeypatch.setattr(delimited, "PIECE", size)
        assert scores(read(text, ignore_columns=["x", "y"]).scored) == [[0], [1]] * 4


@pytest.mark.parametrize(
    ("rows", "expected"),
    [('"p,1\n' + "q,0\n" * 50, "row 3: a quotation mark"), ("p" * 200, "its lines have no end")],
    ids=["quote", "line"],
)
def test_a_row_that_never_ends(refusal, monkeypatch, rows, expected):
    monkeypatch.setattr(delimited, "LONGEST_LINE", 64)
    assert expected in refusal("candidate,a\no,1\n" + rows)


SEEDS = {
    "items": "item,key,options,max_score,model,role,testlet\na,A,A|B|C,1,,,T\n"
    "b,,,2,binomial,,T\nc,B,,,,pilot,\n",
    "forms": "form,item,position,key,role\nF,a,1,,\nF,b,2,,\nG,c,1,C,scored\nG,b,2,,\nG,a,3,B,\n",
    "decisions": decisions("rekey,a,G=C", "exclude,q,1", "credit_all,c,", "retire,T,"),
    "late": "candidate,sitting,form,responses\nz,1,G,C1A\n",
}
LAYOUTS = [
    "candidate,sitting,form,site,a,b,c\np,1,F,x,A,2,\nq,1,G,y,B,0,C\nr,2,G,x,9,6,A\n",
    "candidate,sitting,form,site,item,response\np,1,F,x,a,A\nq,1,G,y,c,C\np,1,F,x,b,2\n",
]
BANK = "item,difficulty,se,key,thresholds,model\na,0.5,0.1,A,,\nb,-1,,,-0.5|0.5,rating_scale\n"
PIECES = [*',;\t"|\n\r \0-=.019aAFGT²é', "NA", "1e999", "9" * 25, "poisson", "rank", "item", "\n\n"]


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        at, kind = rng.randrange(len(text) + 1), rng.random()
        if kind < 0.7:
            text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.choice([0, 1, 1, 5]) :]
        elif kind < 0.95:
            lines = text.splitlines(keepends=True) or [""]
            lines[rng.randrange(len(lines))] = rng.choice(["", *lines])
            text = "".join(lines)
        else:
            text = text[:at]
    return text.encode()


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_meet_only_clear_errors(read, folder, seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(100):
        files = {name: text for name, text in SEEDS.items() if rng.random() < 0.9}
        files["responses"] = rng.choice(LAYOUTS)
        name = rng.choice([*files, "responses"])
        files[name] = damaged(rng, files[name])
        try:
            year = read(**files, **CODES, attributes=["site"], blank=rng.choice([None, "omitted"]))
            assert year.scored.n_persons == len(year.candidates)
            outcomes.add("read")
        except InputError as error:
            assert any(word in str(error) for word in (".csv", "config.yaml"))
            outcomes.add("refused")
        with contextlib.suppress(InputError):
            path = folder(bank=damaged(rng, BANK)) / "bank.csv"
            assert read_starting_bank([path], "exam", ReadingSettings())["difficulty"].notna().all()
    assert outcomes == {"read", "refused"}
