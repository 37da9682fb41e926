"""Text files and workbooks as people save them give the clean file's table."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import causalnb as cn
from causalnb.tables.formats import numbers

CLEAN = pd.DataFrame(
    {
        "group": ["control", "high fat", "None", "control", "high fat", "None"],
        "größe": [1701.6, 2207.25, -0.5, 12345.125, 980.0, 3.75],
        "reads": [34715, 900, 61981, 1200, 5, 1000000],
    },
    pd.Index(["007", "010", "1e3", "NA", "1.10", "1.1"], name="sample_id"),
)
TEXT = CLEAN.to_csv(lineterminator="\n")
HEAD, *ROWS = TEXT.splitlines()
SEMICOLONS = CLEAN.to_csv(sep=";", decimal=",", lineterminator="\n")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return cn.read_table(tmp_path / name, **options)

    return read


def lines(*parts):
    return "\n".join(parts) + "\n"


ORDINARY = {
    "clean": TEXT,
    "tabs": CLEAN.to_csv(sep="\t"),
    "bars": CLEAN.to_csv(sep="|"),
    "spaces": CLEAN.to_csv(sep=" "),
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.to_csv(decimal=","),
    "thousands points": SEMICOLONS.replace("34715", "34.715").replace("1701,6", "1.701,6"),
    "thousands commas": TEXT.replace("34715", '"34,715"').replace("1701.6", '"1,701.6"'),
    "thousands spaces": SEMICOLONS.replace("1000000", "1\u00a0000\u00a0000"),
    "typographic minus": TEXT.replace("-0.5", "\u22120.5"),
    "minus as brackets": TEXT.replace("-0.5", "(0.5)"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": CLEAN.to_csv(sep="\t").encode("utf-16"),
    "no-break spaces": TEXT.replace("high fat", "high\u00a0fat", 1),
    "accents as a Mac types them": TEXT.replace("ö", "o\u0308"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": lines("Table 1, all mice", "", HEAD, *ROWS),
    "padded title": lines("Table 1,,,", ",,,", HEAD, *ROWS),
    "details": lines("Exported:,2024", "Rows,6", "", HEAD, *ROWS),
    "comments": lines("# made by a, b, c and d", HEAD, *ROWS[:2], "# checked", *ROWS[2:]),
    "group names": lines("about,,measured,", HEAD, *ROWS),
    "units row": lines(HEAD, ",,cm,count", *ROWS),
    "empty rows": lines("", HEAD, *ROWS[:2], "", ",,,", *ROWS[2:], ",,,", "  "),
    "repeated header": lines(HEAD, *ROWS[:2], "", HEAD, *ROWS[2:]),
    "trailing separators": TEXT.replace("\n", ",\n"),
    "trailing separators below the header": lines(HEAD, *(row + "," for row in ROWS)),
    "trailing separator in the header": lines(HEAD + ",", *ROWS),
    "spaces after separators": TEXT.replace(",", ", "),
    "totals": lines(HEAD, *ROWS, "Total,,17237.2,1098801"),
    "footnote": lines(HEAD, *ROWS, "", "Weighed after fasting,,,"),
}


@pytest.mark.parametrize("content", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_files_give_the_clean_table(read, content):
    pd.testing.assert_frame_equal(read(content), CLEAN)


@pytest.mark.parametrize(("name", "pack"), [("t.csv.gz", gzip.compress), ("t.bz2", bz2.compress)])
def test_packed_files(read, name, pack):
    pd.testing.assert_frame_equal(read(pack(TEXT.encode()), name), CLEAN)
    with pytest.raises(cn.InputError, match="cut short"):
        read(pack(TEXT.encode())[:-12], name)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=6, max_size=6),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ",")]),
)
def test_numbers_come_back_to_the_last_bit(tmp_path_factory, values, marks):
    table = pd.DataFrame({"a": values, "b": 0.5}, CLEAN.index)
    path = tmp_path_factory.mktemp("bits") / "t.txt"
    table.to_csv(path, sep=marks[0], decimal=marks[1])
    assert cn.read_table(path)["a"].tolist() == values


@settings(max_examples=300)
@given(
    st.lists(
        st.from_regex(r" ?-?[0-9]{0,4}([.,][0-9]{0,4}){0,2}(e-?[0-9])? ?", fullmatch=True)
        | st.sampled_from(["", "NA", "nan", "1_0", "1.5e3", "1,234", "-999.000", "1\n2"]),
        min_size=1,
        max_size=3,
    )
)
def test_the_short_cut_reads_what_the_long_way_reads(texts):
    kinds, values = numbers.parse_all(pa.array(["x", *texts])[1:])
    np.testing.assert_array_equal(np.c_[kinds, values], [numbers.parse(text) for text in texts])


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#VALUE!", "#NAME?", "#WERT!", "#NV"])
def test_an_error_cell_is_a_reported_missing_value(read, error):
    table = read(TEXT.replace("2207.25", error))
    assert table["größe"].isna().tolist() == [False, True, False, False, False, False]
    assert table.attrs["notes"] == ["Read 1 spreadsheet error cell(s) as missing, in 'größe'."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id;a\nx;1.234\ny;2.500\n", "row 2, column 'a'.*decimal="),
        ("id\ta\nx\t1,234\ny\t12\n", "decimals or thousands"),
        ("id;a\nx;1,5\ny;2.5\nz;3,5\n", "row 3.*mixes decimal points and commas"),
        (TEXT[:-15], "row 7 has 2 fields, the table 4.*cut short"),
        (TEXT.replace("high fat", "high, fat", 1), "row 3 has 5 fields.*not quoted"),
        ('a,b\n1,"x\n2,y\n3,z\n', "row 2 opens a quote"),
        (TEXT.encode("cp1252"), 'not UTF-8.*encoding="cp1252"'),
        (TEXT.replace("010", ""), "sample 2 has no ID"),
        (HEAD, "no rows of data"),
        ("", "empty"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (b"col\0\0\1", "not text"),
    ],
)
def test_what_cannot_be_read_names_the_cause(read, content, cause):
    with pytest.raises(cn.InputError, match=rf"^table\.csv: .*{cause}"):
        read(content)


def test_counts_with_marks_between_thousands(read):
    counts = [7, 1234, 56789] * 10
    text = lines("id\treads", *(f"s{k}\t{count:,}" for k, count in enumerate(counts)))
    assert read(text)["reads"].tolist() == counts
    with pytest.raises(cn.InputError, match="decimals or thousands"):
        read(text.replace(",", "."))
    assert read(text.replace(",", ".").replace("\t7", "\t0"))["reads"].iloc[1] == 1.234


def test_options_settle_what_is_ambiguous(read):
    assert read("id;a\nx;1.234\ny;2.500\n", decimal=",")["a"].tolist() == [1234, 2500]
    assert read("id;a\nx;1.234\ny;2.500\n", decimal=".")["a"].tolist() == [1.234, 2.5]
    pd.testing.assert_frame_equal(read(TEXT.encode("cp1252"), encoding="cp1252"), CLEAN)
    assert read("tube,a\n01,5\n2,6\n", ids="tube").index.tolist() == ["01", "2"]
    assert read(TEXT, ids=False).shape == (6, 4)
    assert read("3,9\n1,2\n4,5\n", header=True).columns.tolist() == ["3", "9"]
    with pytest.raises(cn.InputError, match="sheet would be ignored"):
        read(TEXT, sheet="a")
    with pytest.raises(cn.InputError, match="did you mean 'sample_id'"):
        read(TEXT, ids="sampleid")


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1.5 2\n3 4\n5 7\n", ["V1", "V2"], 3),
        ("s1,1.5,2\ns2,3,4\ns3,5,7\n", ["V2", "V3"], 3),
        ("400,402,404\n.1,.5,.2\n.3,.1,.9\n", ["400", "402", "404"], 2),
        ("fat,400,405\n1,.5,.2\n3,.1,.9\n", ["fat", "400", "405"], 2),
        (",7,3\na,1,2\nb,3,5\n", ["7", "3"], 2),
        ('"a" "b"\n"r1" 1 2\n"r2" 3 4\n', ["a", "b"], 2),
        ("a,b,c,d\n1,,,\n2,3,4,5\n6,7,8,9\n", ["a", "b", "c", "d"], 3),
        ("a,a,\n1,2,3\n4,5,6\n", ["a", "a (2)", "V3"], 2),
        ("sex,site\nf,north\nm,north\nf,south\n", ["sex", "site"], 3),
        ("dose\n1,5\n2\n3,25\n", ["dose"], 3),
        ("diet\nlin seed\nfish oil\nlin seed\n", ["diet"], 3),
        ("Study, final\nid,a\ns1,1\ns2,2\ns3,4\n", ["a"], 3),
        ("# x, y, z\nname,a,b\ns1,1,2\ns2,2,2\n", ["a", "b"], 2),
        ("id,a,,\ns1,1,2,3\ns2,2,3,4\ns3,2,3,4\n", ["a", "V2", "V3"], 3),
        ("name,2001,2005\nA,1,2\nB,3,4\n", ["2001", "2005"], 2),
        ("0,1\n.5,.2\n.1,.9\n", ["0", "1"], 2),
        ("name,a\nAnna,1\nBob,2\nMax,3\n", ["a"], 3),
        ("id,a\ns1,1\ns2,3\nMean,2\nSD,1.4\n", ["a"], 2),
        ("id,a,b\nP 1,1,2\nP 2,2,3\nP 3,,\n", ["a", "b"], 3),
        ("No.,a\n1,5\n2,2\n4,3\n", ["a"], 3),
        ("%,a\n12.5,5\n7,2\n9,3\n", ["%", "a"], 3),
        ("a,MouseID\n5,12\n2,7\n3,9\n", ["a"], 3),
        ("NO,a\n12,5\n7,2\n9,3\n", ["NO", "a"], 3),
        ('id,c\ns1,"one\ntwo, three"\ns2,x\n', ["c"], 2),
        (
            "ID\tA\n#SampleID\tAnalysis\nk__B\t100\nk__B|p__F\t60\nk__B|p__G\t40\n",
            ["p__F", "p__G"],
            1,
        ),
        ("op,a\nTotal,1\nPartial,2\nTotal,3\n", ["op", "a"], 3),
        ("id,a,b\ns1,ND,ND\ns2,1,2\ns3,3,4\ns4,5,6\n", ["a", "b"], 4),
    ],
)
def test_no_sample_is_lost_to_the_header_or_the_footer(read, content, columns, rows):
    table = read(content)
    assert (table.columns.tolist(), len(table)) == (columns, rows)


def test_a_file_without_ids_has_no_labels(read):
    assert isinstance(read("a,b\n1,2\n3,4\n").index, pd.RangeIndex)
    assert isinstance(read("subject,b\np1,2\np1,4\np2,1\np2,3\n").index, pd.RangeIndex)


def test_a_repeated_id_stays_in_the_index_for_the_join_to_refuse(read):
    table = read(lines("sample,a", *(f"s{min(k, 8)},{k}" for k in range(10))))
    assert table.index.tolist()[-2:] == ["s8", "s8"]


def test_columns_get_their_types(read):
    table = read(
        "id,ok,code,part,dose,gap,visit date\n"
        "a,TRUE,007,1_1,5 mg,-,44265\nb,false,012,1_2,10 mg,2,44266\nc,,120,2_1,2.5 mg,.,44267\n"
    )
    assert table["ok"].tolist() == [True, False, pd.NA]
    assert table["code"].tolist() == ["007", "012", "120"]
    assert table["part"].tolist() == ["1_1", "1_2", "2_1"]
    assert table["dose"].tolist() == [5, 10, 2.5]
    np.testing.assert_array_equal(table["gap"], [np.nan, 2, np.nan])
    assert table["visit date"].tolist() == ["2021-03-10", "2021-03-11", "2021-03-12"]


def test_what_comes_late_in_a_long_file_counts_for_all_of_it(read):
    rows = ["1.234\t7\t1"] * 40_000
    table = read(lines("a\tb\tc", *rows, "2.000,5\t007\tlow"), "long.tsv")
    assert table.iloc[0].tolist() == [1234, "7", 1]
    assert table.iloc[-1].tolist() == [2000.5, "007", "low"]
    assert "row 40002 has 'low'" in table.attrs["notes"][-1]


@pytest.mark.parametrize("marks", [(",", "."), (";", ","), ("\t", ".")])
@pytest.mark.parametrize("extra", ["", "\n", "Total", "A footnote here", "again", "word", "group"])
def test_a_long_body_is_read_like_its_head(read, marks, extra):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd")).assign(e=np.arange(300))
    table = table.rename("s{}".format).rename_axis("id")
    table.iloc[::7, 2] = np.nan
    text = table.to_csv(sep=marks[0], decimal=marks[1], lineterminator="\n")
    head, *rows = text.splitlines()
    if extra == "again":
        text = lines(head, *rows[:200], head, *rows[200:])
    elif extra == "word":
        text, table = text.replace("299\n", "low\n"), table.assign(e=[*range(299), "low"])
    elif extra == "group":
        thousand = '"2,990"' if marks[1] == "." else "2.990"
        text, table = text.replace("299\n", f"{thousand}\n"), table.replace({"e": {299: 2990}})
    else:
        text += extra + (marks[0] + "1") * 5 * (extra == "Total")
    pd.testing.assert_frame_equal(read(text), table)


def test_genes_in_rows_are_turned_and_annotation_stays_out(read):
    text = "Geneid,Chr,Length,m1,m2,about\nActb,5,1800,1,2,actin\nAlb,5,2000,3,4,albumin\n"
    expected = pd.DataFrame([[1, 3], [2, 4]], ["m1", "m2"], ["Actb", "Alb"])
    pd.testing.assert_frame_equal(read(text), expected)
    assert "'Chr', 'Length', 'about'" in read(text).attrs["notes"][1]
    assert read(text, samples="rows").index.tolist() == ["Actb", "Alb"]
    pd.testing.assert_frame_equal(read(",m1,m2\nActb,1,2\nAlb,3,4\n", samples="columns"), expected)


def test_a_stray_word_never_costs_a_transposed_table_a_sample(read):
    table = read("gene,m1,m2\na,1,2\nb,3,low\nc,5,6\n")
    assert table.loc["m2"].tolist() == [2, "low", 6]


def test_a_workbook_as_people_lay_it_out(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["About", "Version", 2])
        sheet = book.add_worksheet("mice")
        sheet.write(1, 1, "Table 1")
        sheet.write_row(3, 1, ["sample_id", *CLEAN.columns])
        for line, row in enumerate(CLEAN.itertuples(), 4):
            sheet.write_row(line, 1, row)
        sheet.write_formula(5, 3, "=1/0", None, "#DIV/0!")
        other = book.add_worksheet("other")
        other.write_column(0, 0, ["ID", 12, 13, 14])
        other.write_column(0, 1, ["a", 1.234, 2.345, 3.456])
    table = cn.read_table(tmp_path / "book.xlsx")
    pd.testing.assert_frame_equal(table, CLEAN.replace(2207.25, np.nan))
    assert "1 spreadsheet error" in table.attrs["notes"][-1]
    other = cn.read_table(tmp_path / "book.xlsx", sheet="other")
    assert other["a"].to_dict() == {"12": 1.234, "13": 2.345, "14": 3.456}
    with pytest.raises(cn.InputError, match="did you mean 'mice'"):
        cn.read_table(tmp_path / "book.xlsx", sheet="Mice")


@pytest.mark.parametrize("stored", [CLEAN, CLEAN.reset_index()], ids=["index", "column"])
def test_parquet(tmp_path, stored):
    stored.to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(cn.read_table(tmp_path / "t.parquet"), CLEAN)


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "h5ad", "biom"])
def test_a_file_that_is_not_what_its_ending_says(read, ending):
    with pytest.raises(cn.InputError, match="not a valid"):
        read(TEXT, f"table.{ending}")


def test_a_missing_file_suggests_the_nearest(tmp_path):
    (tmp_path / "diet.csv").touch()
    with pytest.raises(cn.InputError, match=r"no such file.*did you mean 'diet\.csv'"):
        cn.read_table(tmp_path / "deit.csv")
