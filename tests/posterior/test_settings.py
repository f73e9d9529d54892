"""What a user can tell the estimator, and what it says when that does not fit the data."""

import numpy as np
import pytest
from scipy.stats import truncnorm

import glvpinn
from glvpinn import InputError, Perturbation, Study, Subject
from glvpinn.core.parameters import bounds
from glvpinn.simulation.named import named_generator


def fitted(study, **settings):
    return glvpinn.fit(study, settings=settings)


def one_taxon():
    """A logistic curve, and a drug that comes only after the last sample."""
    times = np.linspace(0, 8, 25)
    readings = 2 / (1 + 19 * np.exp(-times)) * np.random.default_rng(0).lognormal(0, 0.1, 25)
    subject = Subject("a", times, readings[:, None], np.array([-np.inf]), (Perturbation("d", 9),))
    return Study(("x",), (subject,), ("d",))


def test_the_plain_model_has_no_variation_and_no_exact_zeros(small, small_fit):
    plain = fitted(small.study, model="plain")
    assert plain.status == "ok"
    assert plain.variation is None
    assert plain.draws.interactions.all()
    assert small_fit.variation.growth_offsets.shape[1:] == (4, 4)
    assert (small_fit.draws.interactions[:, small.truth.interactions == 0] == 0).mean() > 0.5


def test_nuts_is_another_name_for_the_long_sampler():
    long, nuts = (fitted(one_taxon(), sampler=name, draws=30) for name in ("long", "nuts"))
    assert (long.diagnostics["chains"], len(long.draws.growth)) == (4, 120)
    assert len(np.unique(long.draws.growth)) == 120
    np.testing.assert_array_equal(nuts.draws.as_matrix(), long.draws.as_matrix())


def test_told_the_ranges_the_short_chain_keeps_to_them_and_agrees_with_long_ones():
    ranges = named_generator("single").ranges
    study = glvpinn.simulate("single", species=3, seed=100).study
    short = fitted(study, ranges=ranges.model_dump())
    long = fitted(study, ranges=ranges.model_dump(), sampler="long", draws=600)
    assert (long.status, long.diagnostics["chains"], long.warnings) == ("ok", 4, ())
    lower, upper = bounds(ranges, 3, 1)
    draws = short.draws.as_matrix()
    assert ((lower - 1e-12 <= draws) & (draws <= upper + 1e-12)).all()
    # Four standard errors, of the mean and the SD of 100 effective draws.
    sd = long.sd.as_matrix()
    assert np.abs((short.estimate.as_matrix() - long.estimate.as_matrix()) / sd).max() < 0.4
    np.testing.assert_allclose(short.sd.as_matrix(), sd, rtol=0.3)


def test_too_short_a_chain_says_so_and_gives_no_signs(small):
    fit = fitted(small.study, draws=20)
    assert (fit.status, len(fit.draws.growth)) == ("not_converged", 20)
    assert "Set `draws` to 1000" in fit.warnings[0]
    assert set(fit.parameter_table().verdict) == {"undetermined"}


@pytest.mark.parametrize(("sampler", "draws"), [("short", 3000), ("long", 700)])
def test_an_uninformed_parameter_keeps_its_truncated_prior(sampler, draws):
    belief = {"kind": "susceptibility", "sign": "positive", "mean": 0.2, "sd": 0.5}
    fit = fitted(one_taxon(), priors=[belief], sampler=sampler, draws=draws)
    shares = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    quantiles = truncnorm(-0.4, np.inf, 0.2, 0.5).ppf(shares)
    np.testing.assert_allclose(
        (fit.draws.susceptibility[:, 0] < quantiles).mean(axis=0), shares, atol=0.045
    )
    assert fit.status == "ok"
    assert fit.estimate.growth[0] == pytest.approx(1, abs=3 * fit.sd.growth[0])
    assert fit.sd.growth[0] < 0.25


def test_known_signs_zeros_and_priors_hold(small):
    priors = [
        {"kind": "interaction", "sign": "negative"},
        {"kind": "interaction", "target": "species_2", "source": "species_1", "sign": "zero"},
        {"kind": "susceptibility", "target": "species_3", "mean": 0.1, "sd": 1e-5},
    ]
    draws = fitted(small.study, priors=priors, draws=100).draws
    assert draws.interactions.max() <= 0
    assert np.argwhere(~draws.interactions.any(axis=0)).tolist() == [[1, 0]]
    assert draws.susceptibility[:, 2, 0].mean() == pytest.approx(0.1, abs=1e-5)


def test_no_interactions_leaves_only_the_diagonal(small):
    fit = fitted(small.study, interactions=False, draws=50)
    assert np.array_equal(fit.draws.interactions.any(axis=0), np.eye(4, dtype=bool))


@pytest.mark.parametrize("true", [True, False])
@pytest.mark.parametrize("form", ["sign", "normal"])
def test_only_a_prior_that_the_data_contradict_is_named(small, form, true):
    cross = small.truth.interactions * (1 - np.eye(4))
    row, column = np.unravel_index(np.abs(cross).argmax(), cross.shape)
    target, source = small.study.taxa[row], small.study.taxa[column]
    value = float(cross[row, column]) * (1 if true else -1)
    stated = {
        "sign": {"sign": "positive" if value > 0 else "negative"},
        "normal": {"mean": value, "sd": abs(value) / 20},
    }
    belief = {"kind": "interaction", "target": target, "source": source} | stated[form]
    fit = fitted(small.study, priors=[belief], draws=20)
    conflicts = [warning for warning in fit.warnings if "contradict" in warning]
    assert len(conflicts) == (0 if true else 1)
    for warning in conflicts:
        assert f"`priors` about the effect of {source} on {target} (" in warning
        assert warning.count("±") == 1


@pytest.mark.parametrize(
    ("belief", "message"),
    [
        ({"kind": "growth", "target": "specie_1", "sign": "zero"}, "Did you mean 'species_1'"),
        ({"kind": "susceptibility", "source": "x", "sign": "zero"}, "no perturbation 'x'"),
        ({"kind": "growth", "mean": 1}, "both a mean and an sd"),
    ],
)
def test_a_mistaken_prior_is_named(small, belief, message):
    with pytest.raises(InputError, match=message):
        fitted(small.study, priors=[belief])


def test_abundances_cannot_be_taken_as_reads(small):
    with pytest.raises(InputError, match="`reads` needs counts of reads"):
        glvpinn.fit(small.study, noise="reads")
