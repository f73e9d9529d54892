"""Numbers as a reader wants them."""

import math

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 3) -> str:
    """`digits` significant digits, with a true minus sign and power of ten."""
    if not math.isfinite(value):
        return "–"
    rounded = float(f"{value:.{digits}g}") + 0.0
    if rounded == 0 or 1e-4 <= abs(rounded) < 1e5:
        return f"{rounded:.12g}".replace("-", "−")
    mantissa, exponent = f"{rounded:.{digits - 1}e}".split("e")
    factor = f"{float(mantissa):g}×".replace("-", "−")
    return (factor[:-2] if factor in ("1×", "−1×") else factor) + power_of_ten(int(exponent))


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(SUPERSCRIPTS)


def percent(share: float) -> str:
    """Never rounds "some" to 0%, or "most" to 100%."""
    if math.isnan(share):
        return "–"
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def exact_percent(share: float) -> str:
    """For a share that the user chose, such as 2.5%."""
    return f"{100 * share:.6g}%"
