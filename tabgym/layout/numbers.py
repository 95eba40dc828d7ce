"""Short numbers for pictures, which keep their significant digits however small they are."""

import re


def number(value: float, digits: int = 4) -> str:
    """Write a number with so many significant digits."""
    return _tidy(f"{value + 0.0:.{digits}g}")


def compact(value: float, digits: int = 3) -> str:
    """Write a number in about five characters, such as 16.7M or 1.9e−4; or with fewer digits."""
    size = abs(value)
    for scale, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 0.9995 * scale <= size < 999.5 * scale:
            return compact(value / scale, digits) + suffix
    if 1 <= size < 999.5:
        return number(value, max(digits, len(f"{size:.0f}")))
    digits = min(digits, 2)
    if 0 < size < (0.001 if digits == 2 else 0.0095):
        return _tidy(f"{value:.{digits - 1}e}".replace(".0e", "e"))
    return number(value, digits)


def _tidy(text: str) -> str:
    """Use a true minus sign, and drop the padding of an exponent."""
    text = re.sub(r"e\+?(-?)0?", r"e\1", text) if "e" in text else text
    return text.replace("-", "−").replace("inf", "∞")
