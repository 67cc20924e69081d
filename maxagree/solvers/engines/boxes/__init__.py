"""Branch and bound over boxes: `method="boxes"`.

`centres` splits boxes of centres, for the densest ball.
"""

from maxagree.solvers.engines.boxes.centres.running import run

__all__ = ["run"]
