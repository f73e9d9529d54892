"""Shares, counts and the totals that scale them."""

import numpy as np
import pandas as pd
import pytest

from glvpinn import InputError, read_study
from glvpinn.io.read import read

TOTALS = np.array([1000, 2000, 3000, 5000])
INDEX = {"time": range(4), "qPCR": TOTALS}
SHARES = np.array([[0.1, 0.105], [0, 0], [0.2, 0.4], [0.3, 0.6]])
COUNTS = pd.DataFrame(INDEX | {"A": [10, 20, 30, 40], "B": [190, None, 270, 760]})


def table(values, columns=("A", "B")):
    return pd.DataFrame(values, columns=list(columns)).assign(**INDEX)


def abundances(frame, **options):
    return read_study(frame, **options).subjects[0].abundances


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (table(100 * SHARES, ["A (%)", "B (%)"]), {}),
        (table([[f"{share:.1%}" for share in row] for row in SHARES]), {}),
        (table(SHARES, ["A fraction", "B fraction"]), {}),
        (table(SHARES), {"total_column": "qPCR"}),
        (table(100 * SHARES), {"total_column": "qPCR"}),
    ],
)
def test_the_shares_of_some_taxa_are_not_renormalised(frame, options):
    np.testing.assert_allclose(abundances(frame, **options), SHARES * TOTALS[:, None])


@pytest.mark.parametrize("values", [SHARES, 100 * SHARES])
def test_unmarked_small_values_beside_a_total_need_a_statement(values):
    with pytest.raises(InputError, match="may be shares of the totals"):
        read_study(table(values))
    np.testing.assert_allclose(abundances(table(values), abundances="absolute"), values)


@pytest.mark.parametrize("options", [{}, {"total_column": "qPCR"}])
def test_small_values_that_sum_to_the_total_are_absolute(options):
    values = SHARES + 0.01
    frame = table(values).assign(qPCR=values.sum(axis=1))
    np.testing.assert_allclose(abundances(frame, **options), values)


def test_small_percentages_need_their_sign():
    with pytest.raises(InputError, match="may be fractions"):
        read_study(table(SHARES, ["A (%)", "B (%)"]))
    signed = table([[f"{share}%" for share in row] for row in SHARES])
    np.testing.assert_allclose(abundances(signed), SHARES * TOTALS[:, None] / 100)


def test_a_gap_in_counts_leaves_its_sample_out():
    expected = [50, 300, 250]
    assert any("1 sample with a gap in B" in line for line in read(COUNTS).lines)
    np.testing.assert_allclose(abundances(COUNTS)[:, 0], expected)
    untidy = COUNTS.assign(B=[190, "failed", 270, 760], mass=[20.5, 21, 22, 20])
    np.testing.assert_allclose(abundances(untidy, exclude="B,mass")[:, 0], expected)
    with pytest.raises(InputError, match="every sample of subject_1 has a gap"):
        read_study(COUNTS.assign(C=[None, 7, None, None]))


def test_a_gap_before_the_introduction_is_no_reads():
    given = pd.DataFrame({"taxon": ["B"], "time": [2]})
    values = abundances(COUNTS.assign(B=[None, None, 270, 760]), introductions=given)
    np.testing.assert_allclose(values[:, 0], [1000, 2000, 300, 250])


@pytest.mark.parametrize(("total", "options"), [("qPCR", {}), ("16S", {"total_column": "16s"})])
def test_totals_in_the_rows_of_a_long_table(total, options):
    wide = COUNTS.fillna(80).assign(**{"Total bacteria": [5, 6, 8, 9]})
    long = wide.rename(columns={"qPCR": total}).melt("time", var_name="taxon")
    assert read_study(long, **options).taxa == ("A", "B")
    np.testing.assert_allclose(abundances(long, **options), abundances(wide))


@pytest.mark.parametrize("heading", ["A (log10 CFU)", "logCFU", "ln(A)", "Log qPCR"])
def test_logarithms_are_refused(heading):
    frame = pd.DataFrame(
        {"time": range(3), heading: [7.5, 8, 9], "Loganella": [1.5, 4, 2], "LN": 3}
    )
    with pytest.raises(InputError, match="marked as a logarithm"):
        read_study(frame)
    for options in ({"exclude": heading}, {"abundances": "absolute"}):
        assert "Loganella" in read_study(frame, **options).taxa
    with pytest.raises(InputError, match="marked as a logarithm"):
        read_study(frame.melt("time", var_name="taxon"))
