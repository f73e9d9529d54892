"""Values computed from the fits that de Rooij et al. (2025) archived, to show beside ours."""

from typing import Any

# Michaelis–Menten at interval 5, duration 40 and 5% noise, by penalty weight:
# the share of good starts, and the median and mean of the log10 error.
_BY_WEIGHT = {
    0: (0.13, 18.07, 16.16),
    1e-9: (0.57, 3.90, 7.61),
    1e-8: (0.73, 3.55, 5.69),
    1e-7: (0.63, 3.76, 6.76),
    1e-6: (0.69, 3.49, 5.61),
    1e-5: (0.71, 3.44, 6.01),
    1e-4: (0.60, 3.79, 7.08),
    1e-3: (0.53, 4.06, 7.63),
    1e-2: (0.44, 9.20, 8.29),
    0.1: (0.41, 10.41, 8.62),
    1: (0.37, 10.41, 8.96),
}
# The mean log10 error at interval 5, for durations 20, 30, ..., 100.
_BY_DURATION = {
    0: (17.6, 14.0, 16.2, 8.3, 12.5, 6.9, 5.7, 4.3, 3.9),
    1e-5: (8.7, 7.8, 6.0, 4.9, 5.9, 4.7, 4.3, 3.1, 3.7),
    1: (11.1, 10.0, 9.0, 8.5, 9.7, 9.5, 9.8, 6.9, 8.3),
}
_INHIBITION = {
    0: (0.32, 8.63),
    1e-5: (1, 3.14),
    1e-3: (0.94, 3.06),
    1: (0.78, 4.03),
    10: (0.76, 4.03),
}
_GLUCOSE = {
    (0, 0): (0.0036, 0.318, 0.908, 1.279, 0.166, 1.09e-3, 19),
    (0, 100): (0.0115, 0.812, 0.942, 1.240, 0.104, 6.4e-4, 9),
    (1, 0): (0.117, 0.999, 1.000, 1.006, 0.0014, 1.2e-4, 5),
    (1, 100): (0.140, 0.986, 1.000, 1.002, 0.0034, 6.3e-5, 0),
}
_ERRORS = ("good_share", "median_log10_error", "mean_log10_error")
_AREAS = ("area_min", "area_median", "area_max", "area_sd")
_APPEARANCE = ("top_median_objective", *_AREAS, "final_appearance_sd", "negative_curves")


def published_values(case: str, labels: dict[str, Any]) -> dict[str, float]:
    """The authors' values for a setting of their recipe, as `paper_` columns."""
    if labels["recipe"] != "paper" or labels.get("draw") or labels.get("held_out"):
        return {}
    design = tuple(labels.get(key) for key in ("interval", "duration", "noise"))
    weight, values = labels.get("penalty", 0), {}
    if case == "glucose":
        weights = (labels.get("area_penalty", 0), labels.get("negative_penalty", 0))
        values = dict(zip(_APPEARANCE, _GLUCOSE.get(weights, ()), strict=False))
    elif case == "inhibition" and design == (10, 200, 0.05):
        values = dict(zip(_ERRORS, _INHIBITION.get(weight, ()), strict=False))
    elif case == "michaelis_menten":
        if design == (5, 40, 0.05):
            values = dict(zip(_ERRORS, _BY_WEIGHT.get(weight, ()), strict=False))
        elif design == (5, 40, 0.1) and weight in (0, 1e-5):
            values = {"good_share": 0.68 if weight else 0.11}
        for duration, mean in zip(range(20, 101, 10), _BY_DURATION.get(weight, ()), strict=False):
            if design == (5, duration, 0.05):
                values.setdefault("mean_log10_error", mean)
    return {f"paper_{name}": value for name, value in values.items()}
