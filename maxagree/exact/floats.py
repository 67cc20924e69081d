"""The shortest decimals of a whole column of floats: what `repr` gives, but at numpy's speed."""

import numpy as np

_POWERS = np.array([float(10**places) for places in range(23)])  # Floats hold no higher one.
_GUARD = 1e-9  # This is in units of the 17th digit, where rounding errors stay below 1e-13.
_FEW = 50  # For fewer floats than this, their text is the quicker way.
_CHUNK = 16_384  # A chunk of this size stays in the processor's cache from one pass to the next.


def decimals(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numerators and denominators of finite floats. All share one power of ten."""
    return _short_decimals(column) or _long_decimals(column)


def _short_decimals(column: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Convert a column of floats at once, if 15 digits spell every one of them.

    No two decimals of 15 digits round to the same float, so one that rounds to the given float
    is its shortest decimal. The division below rounds correctly, as both sides are exact.
    """
    largest = float(np.abs(column).max())
    some = column[:4].tolist()
    for places in range(16):
        scale = 10**places
        if largest * scale >= 1e15:
            break
        if any(round(value * scale) / scale != value for value in some):
            continue
        digits = np.rint(column * scale)
        if np.array_equal(digits / scale, column):
            return digits.astype(np.int64), np.full(len(column), scale)
    return None


def _long_decimals(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    digits, places = np.zeros((2, len(column)), dtype=np.int64)
    if len(column) >= _FEW:
        for start in range(0, len(column), _CHUNK):
            part = slice(start, start + _CHUNK)
            digits[part], places[part] = _seventeen_digits(column[part])
        rest = np.flatnonzero(digits == 0)
        digits[rest], places[rest] = _fifteen_digits(column[rest])
    rest = np.flatnonzero((digits == 0) & (column != 0))
    if len(rest):
        digits[rest], places[rest] = zip(*map(_from_repr, column[rest].tolist()), strict=True)
    most = max(0, int(places.max()))
    powers = np.array([10**k for k in range(most - int(places.min()) + 1)], dtype=object)
    above = digits.astype(object) * powers[most - places]
    return above, np.full(len(column), 10**most, dtype=object)


def _from_repr(value: float) -> tuple[int, int]:
    """The digits of a float's text, and how many places they stand right of the point."""
    mantissa, _, exponent = repr(value).partition("e")
    whole, _, fraction = mantissa.partition(".")
    return int(whole + fraction), len(fraction) - int(exponent or 0)


def _fifteen_digits(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `_short_decimals`, but each float has its own places. Where it fails, both are 0."""
    size = np.abs(column).clip(1e-30, 1e30)
    places = (14 - np.floor(np.log10(size))).clip(0, 22).astype(np.int64)
    scaled = np.rint(size * _POWERS[places])
    sure = (scaled < 1e15) & (scaled / _POWERS[places] == np.abs(column))
    digits, places = np.where(sure, np.copysign(scaled, column), 0).astype(np.int64), places * sure
    for zeros in (16, 8, 4, 2, 1):
        ending = (digits % 10**zeros == 0) & (places >= zeros)
        digits, places = np.where(ending, digits // 10**zeros, digits), places - zeros * ending
    return digits, places


def _seventeen_digits(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Digits and places of the floats that need 15 to 17 digits. The digits are 0 if in any doubt.

    A decimal spells a float if it lies within half the spacing of floats. So round the float to
    17, 16 and 15 digits, and keep the shortest that is near enough.
    """
    size = np.abs(column).clip(1e-7, 1e18)  # What is clipped fails the test for 17 digits.
    places = (16 - np.floor(np.log10(size))).clip(0, 22).astype(np.int64)
    high, low = _exact_product(size, _POWERS[places])
    # Below a power of two the floats lie closer than above it, so the rule fails there.
    sure = (high > 1e16) & (high < 1e17) & (np.frexp(size)[0] != 0.5)
    nearest = high.astype(np.int64) + np.rint(low).astype(np.int64)
    excess = low - np.rint(low)  # The scaled float is exactly nearest + excess.
    half_spacing = np.spacing(size) / 2 * _POWERS[places]
    digits, dropped = nearest, np.zeros_like(places)
    for drop in range(3):
        step = 10**drop
        below, past = np.divmod(nearest, step)
        up = np.rint((past + excess) / step).astype(np.int64)
        distance = np.abs(past - up * step + excess)
        sure &= (np.abs(distance - half_spacing) > _GUARD) & (step / 2 - distance > _GUARD)
        digits = np.where(distance < half_spacing, below + up, digits)
        dropped[distance < half_spacing] = drop
    sure &= digits % 10 != 0  # It has a still shorter decimal.
    return digits * sure * np.sign(column).astype(np.int64), places - dropped


def _exact_product(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rounded product and its error, by Dekker's method: halves multiply without rounding."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
