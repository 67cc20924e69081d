"""Points and a boundary as plain arrays, and the parts of their picture in any dimension."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from maxagree.display.canvas import BLUE, GREY, INK, ORANGE, RED, label

MOST_DRAWN = 5000
_MOST_ANNOTATED = 16


class Plane(NamedTuple):
    """The hyperplane w·x = t. Its positive side is w·x > t."""

    w: np.ndarray
    t: float


class Sphere(NamedTuple):
    center: np.ndarray
    radius: float


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Everything in a picture of points."""

    title: str
    points: np.ndarray
    names: tuple[str, ...]
    weights: np.ndarray
    signs: np.ndarray | None = None
    """+1 or -1 for each point, if the points have labels."""
    classes: tuple[str, str] = ("points", "")
    """What the legend calls the positive and the negative points."""
    boundary: Plane | Sphere | None = None
    margin: float = 0.0
    wrong: np.ndarray | None = None
    """The points to ring. They are given, never worked out from the floats."""
    wrong_name: str = "wrong"
    centred: bool = False
    """Whether the origin matters, so that it is shown and angles are true."""
    on_sphere: bool = False
    to_scale: bool = False
    """Whether lengths must be true, whatever the boundary."""
    numbers: np.ndarray | None = None
    """A number to write beside each point, if there are few."""
    callout: tuple[int, str] | None = None
    """The index of one point, and a word to write beside it."""
    guide: tuple[Plane, str] | None = None
    """A hyperplane of the construction, and its name."""
    trails: tuple[np.ndarray, str] | None = None
    """Another place for each point, such as where it came from, and their name."""

    @property
    def dimension(self) -> int:
        return self.points.shape[1]

    @property
    def is_true_to_scale(self) -> bool:
        return self.centred or self.to_scale or isinstance(self.boundary, Sphere)

    def thinned(self, most: int = MOST_DRAWN) -> Scene:
        """No more than `most` points. Wrong ones are kept first while they are rare."""
        total = len(self.points)
        if total <= most:
            return self
        order = np.random.default_rng(0).permutation(total)
        if self.wrong is not None and self.wrong.sum() <= most // 10:
            order = order[np.argsort(~self.wrong[order], kind="stable")]
        kept = np.sort(order[:most])
        return replace(
            self,
            title=f"{self.title}\n({most} of the {total} are drawn)",
            points=self.points[kept],
            weights=self.weights[kept],
            signs=None if self.signs is None else self.signs[kept],
            wrong=None if self.wrong is None else self.wrong[kept],
            numbers=None,
            trails=None,
        )

    def box(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest corner of a box that has room for everything."""
        parts = [self.points]
        if self.centred:
            parts.append(np.outer([-1, 1], np.ones(self.dimension)) * self.on_sphere)
        if self.trails:
            parts.append(self.trails[0])
        if isinstance(self.boundary, Sphere):
            parts.append(self.boundary.center + [[-self.boundary.radius], [self.boundary.radius]])
        everything = np.vstack(parts)
        low, high = everything.min(axis=0), everything.max(axis=0)
        middle, half = low / 2 + high / 2, high / 2 - low / 2
        if self.is_true_to_scale:
            half = np.maximum(half, half.max() * (1 if self.on_sphere and len(half) == 3 else 0.6))
        half = np.where(half > 0, half, np.maximum(abs(middle) / 2, 1))
        few = len(np.unique(self.points, axis=0)) < 100  # Few markers are large, and need room.
        half = np.maximum(half * (1.22 if few else 1.06), abs(middle) * 1e-12)
        return middle - half, middle + half


def section(plane: Plane, low: np.ndarray, high: np.ndarray, *, side: int = 0) -> np.ndarray:
    """The corners, in order, of the plane's part in a box. In two dimensions, or of one side's."""
    corners = np.array(list(itertools.product((0.0, 1.0), repeat=len(low))))
    heights = (low + corners * (high - low)) @ plane.w - plane.t
    found = list(corners[side * heights > 0])
    for i, j in itertools.combinations(range(len(corners)), 2):
        if abs(corners[i] - corners[j]).sum() == 1 and (heights[i] > 0) != (heights[j] > 0):
            found.append(
                corners[i] + (corners[j] - corners[i]) / (1 - heights[j] / heights[i])
                if heights[i]
                else corners[i]
            )
    if not found:
        return np.empty((0, len(low)))
    offsets = np.array(found) - np.mean(found, axis=0)
    across, up = np.linalg.svd(offsets)[2][:2]
    order = np.argsort(np.arctan2(offsets @ up, offsets @ across))
    return low + np.array(found)[order] * (high - low)


def draw_points(axes: Any, scene: Scene, places: np.ndarray) -> None:
    """The markers and the rings. Points that coincide become one larger marker."""
    signs = np.ones(len(places)) if scene.signs is None else scene.signs
    spots = len(np.unique(places, axis=0))
    size = float(np.clip(900 / np.sqrt(spots), 12, 130))
    shared = {"rasterized": spots > 200}  # Many markers would swell a vector file.
    if places.shape[1] == 3:
        shared["depthshade"], size = False, size * 0.6
    heaviest = _merged(places, scene.weights)[1].max()

    def draw(chosen: np.ndarray, scale: float, layer: int = 5, **style: Any) -> None:
        if chosen.any():
            where, weights = _merged(places[chosen], scene.weights[chosen])
            growth = 1 + min(1.2, (heaviest - 1) / 4) * (weights - 1) / max(heaviest - 1, 1)
            axes.scatter(*where.T, s=scale * size * growth, zorder=layer, **shared, **style)

    wrong = np.zeros(len(places), bool) if scene.wrong is None else scene.wrong
    if scene.signs is None and wrong.sum() > max(_MOST_ANNOTATED, len(places) / 3):
        # The rings would hide the few points that are right, so wrong points turn grey.
        draw(wrong, 0.7, c=GREY, ec="white", lw=0.6, label=scene.wrong_name)
        draw(~wrong, 1, c=BLUE, ec="white", lw=0.6, label="right")
        return
    for sign, name, colour, marker in zip(
        (1, -1), scene.classes, (BLUE, ORANGE), "oD", strict=True
    ):
        scale = 1 if sign > 0 else 0.6
        style: dict[str, Any] = {"c": colour, "marker": marker, "ec": "white", "lw": 0.6}
        draw(signs == sign, scale, label=name, **style)
        if spots > _MOST_ANNOTATED:  # Among many points, a ringed one is drawn on top.
            draw((signs == sign) & wrong, scale, layer=6, **style)
    width = 1.8 if spots < 100 else 1.1 if spots < 1000 else 0.5
    draw(wrong, 3, layer=6, fc="none", ec=RED, lw=width, label=scene.wrong_name)
    if spots <= _MOST_ANNOTATED:
        _annotate(axes, scene, places)


def _merged(places: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    where, group = np.unique(places, axis=0, return_inverse=True)
    return where, np.bincount(group.ravel(), weights)


def _annotate(axes: Any, scene: Scene, places: np.ndarray) -> None:
    """Beside each marker, the numbers of its points or how many points it stands for."""
    from matplotlib.transforms import offset_copy

    for place, weight in zip(*_merged(places, scene.weights), strict=True):
        here = (places == place).all(axis=1)
        if scene.numbers is not None and here.sum() <= 3:
            text = ",".join(map(str, scene.numbers[here]))
        else:
            text = f"×{weight:.0f}" if weight > 1 else ""
        if scene.callout and here[scene.callout[0]]:
            text = f"{scene.callout[1]}\n"
        outwards = place if scene.on_sphere and scene.dimension == 2 and place.any() else (0.6, 0.8)
        # In three dimensions the markers are smaller, so their labels stand closer.
        x, y = (22 if len(place) == 2 else 17) * np.array(outwards)
        beside = offset_copy(axes.transData, axes.figure, x, y, units="points")
        style = {"ha": "center", "va": "center", "color": INK, "size": 12, "zorder": 6}
        axes.text(*place, text, transform=beside, **style)


def draw_trails(axes: Any, scene: Scene) -> None:
    """Hollow markers for the points' other places, each joined to its point."""
    if scene.trails is None:
        return
    others, name = scene.trails
    moved = ~np.isclose(others, scene.points).all(axis=1)
    if moved.any():
        for pair in np.stack([others[moved], scene.points[moved]], axis=1):
            axes.plot(*pair.T, color=GREY, lw=1, ls=":", zorder=3)
        axes.plot(*others[moved].T, "o", mfc="white", mec=GREY, ms=6, zorder=4, label=name)


def name_axes(axes: Any, names: tuple[str, ...]) -> None:
    for axis, name in zip("xyz", names, strict=False):
        getattr(axes, f"set_{axis}label")(label(name, 24 if len(names) == 3 else 48))
