"""Importing this registers the engines `shakey` and `shakey-opt` with unified-planning."""

from unified_planning.environment import Environment, get_environment

from shakey.up.engines import OptimalShakey, Shakey

__all__ = ["OptimalShakey", "Shakey", "register"]


def register(environment: Environment) -> None:
    """Adds the engines to an environment. The global one has them already."""
    for engine in Shakey, OptimalShakey:
        if engine.NAME not in environment.factory.engines:
            environment.factory.add_engine(engine.NAME, __name__, engine.__name__)


register(get_environment())
