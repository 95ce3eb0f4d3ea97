"""Solves a unified-planning problem again after it has changed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import shakey
from shakey.up.translation import Translation

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Resolver:
    """Keeps the ground task for as long as only initial facts and the goal change."""

    def __init__(self) -> None:
        self.replanner = shakey.Replanner()
        self._last: tuple[Translation, shakey.World] | None = None

    def solve(self, new: Translation, **options: Unpack[shakey.Options]) -> shakey.Solution:
        # A world remembers what constraints have seen, but a new initial state has no past.
        if new.constraints or new.preferences:
            return new.parse().solve(**options)
        last, self._last = self._last, None
        if last is not None and _frame(last[0]) == _frame(new):
            old, world = last
            world.observe(true={*new.facts} - {*old.facts}, false={*old.facts} - {*new.facts})
            if new.goal != old.goal:
                world.set_goal(new.goal)
        else:
            world = shakey.World(new.parse())
        self._last = new, world
        return self.replanner.solve(world, **options)


def _frame(translation: Translation) -> tuple[str, list[str], str]:
    return translation.domain, translation.values, translation.objective
