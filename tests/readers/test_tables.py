from statistics import fmean

import pytest
from reader_samples import workbook

from dsi_core import InputError
from dsi_core.readers.questions import Answers, Question
from dsi_core.readers.reading import read

CLEAN = "model,tpot_ms,ttft_ms\ngroß,25,1200.5\nsmall,2.5,20\n"
ROWS = [["Model", "TPOT (ms)", "TTFT (ms)"], ["groß", 25, 1200.5], ["small", 2.5, 20]]


def reading(content, **answers):
    return read(
        "t", content if isinstance(content, bytes) else content.encode(), Answers(**answers)
    )


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " "),
        "sep=;\nMODEL;TPOT_MS;TTFT_MS;\ngroß;25;1.200,5;\n;;;\nsmall;2,5;20;\n",
        'model,tpot_ms,ttft_ms\ngroß,25,"1,200.5"\nsmall,2.5e0,20\nTotal,27.5,1220.5\n',
        "model;tpot_ms;ttft_ms\ngroß;25;1\u00a0200,5\nsmall;2,5;20\n",
        f"Model latency (ms)\nExported, today\n\n{CLEAN}\n\n",
        "Name,Time per output token [s],Time to first token (µs)\n"
        "groß,0.025,1200500\nsmall,0.0025,20000\n",
        "LLM,ITL,First token\ngroß,25 ms,1.2005s\nsmall,2500 us,2e7 ns\n",
        "model,tpot,ttft\n,(ms),(ms)\ngroß,25,1200.5\nsmall,2.5,20\n",
        "model,output,latency per token,ttft,unit\ngroß,9,25,1200.5,ms\nsmall,9,0.0025,0.02,s\n",
        "model,tok/s,ttftMs\ngroß,40,1200.5\nsmall,400,20\n",
        "model,p99 tpot ms,median tpot ms,mean tpot ms,ttft ms\n"
        "groß,9,9,25,1200.5\nsmall,9,9,2.5,20\n",
        "| Model | ms/token | TTFT ms |\n|--|--|--|\n"
        "| groß | 25 | 1200.5 |\n| small | **2.5** | 20 |\n",
        "target,drafter,target_ms,drafter_ms,target_ttft_ms,drafter_ttft_ms\n"
        "groß,small,25,2.5,1200.5,20\n",
        pytest.param(
            workbook([["Notes"]], [[], ["Results"], *([None, *r] for r in ROWS)]), id="xlsx"
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    runs = [(run.name, run.tpot.ms, run.ttft.ms) for run in reading(content).runs]
    assert runs == [("groß", 25, 1200.5), ("small", 2.5, 20)]


def test_a_latency_without_a_unit_is_a_question():
    table = "model,tpot\nbig,0.025\n"
    with pytest.raises(Question, match=r"Line 2: tpot is '0.025', with no unit"):
        reading(table)
    assert reading(table, unit="s").runs[0].tpot.ms == 25
    assert reading(CLEAN, unit="s").runs[0].tpot.ms == 25


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,250", 1250, 1.25), ("1.250", 1.25, 1250)])
def test_an_unclear_decimal_mark_is_a_question_unless_another_cell_shows_it(cell, point, comma):
    table = f"model;tpot_ms\nbig;{cell}\n"
    with pytest.raises(Question, match="decimal"):
        reading(table)
    assert reading(table, decimal="point").runs[0].tpot.ms == point
    assert reading(table + "small;0,5\n").runs[0].tpot.ms == comma


def test_a_typed_number_in_a_workbook_is_never_thousands():
    runs = reading(workbook([ROWS[0], ["big", 25.125, "80,5"]])).runs
    assert (runs[0].tpot.ms, runs[0].ttft.ms) == (25.125, 80.5)


def test_repeated_rows_are_samples_and_rates_are_averaged_as_times():
    [run] = reading("model,tokens/s\n" + "big,100\nBig,25\n" * 333).runs
    assert run.tpot == (25, "tokens/s, mean of 666 rows")
    assert len(run.samples_ms) == 50
    assert fmean(run.samples_ms) == pytest.approx(25, rel=1e-4)


def test_rows_on_different_hardware_are_not_averaged():
    runs = reading("model,gpu,tpot_ms\nbig,A,30\nbig,B,20\n").runs
    assert [(run.label, run.tpot.ms) for run in runs] == [("big (A)", 30), ("big (B)", 20)]


def test_widths_become_a_curve():
    [run] = reading("model,width,tpot_ms\nbig,8,31\nbig,1,30\nbig,8,33\nbig,4,30.5\n").runs
    assert (run.tpot.ms, run.width_ms) == (30, ((4, 30.5), (8, 32)))


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("acceptance", "0.5"),
        ("acceptance", "50%"),
        ("Acceptance (%)", "50"),
        ("accepted,drafted,k", "75,200,2"),
    ],
)
def test_acceptance_columns(columns, cells):
    [evidence] = reading(f"model,tpot_ms,{columns}\nsmall,3,{cells}\n").acceptances
    assert evidence.probability == pytest.approx(0.5)


def test_a_vague_column_is_read_with_a_warning():
    assert "not of a whole request" in reading("model,latency_ms\nbig,30\n").notes[0]
    assert reading("model,Latency per token (ms)\nbig,30\n").notes == ()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "no rows"),
        ("big,0,\n", "Line 2: tpot_ms is 0 ms"),
        ("big,30,\nbig,-1,\n", "Line 3: tpot_ms is -1 ms"),
        ("big,inf,\n", "Line 2: tpot_ms is inf"),
        ("big,#DIV/0!,\n", "Line 2: tpot_ms is '#DIV/0!'"),
        ("big,,\n", "Line 2: 'big' has no tpot_ms"),
        ("big,30,\n,3,\n", "Line 3 names no model"),
        ("big,30,5,0,8\n", "Line 2 has 5 cells"),
        ("big,30,80\n", "Line 2: acceptance gives an acceptance of 80"),
        ("big,30,0.5\nsmall,3", "Line 3 is cut off"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(rows, cause):
    with pytest.raises(InputError, match=cause):
        reading(f"model,tpot_ms,acceptance\n{rows}")
