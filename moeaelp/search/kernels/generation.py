"""The loop of NSGA-II, compiled so that Python is not entered between generations."""

from moeaelp.search.kernels.evaluation import PackedEyes, evaluate
from moeaelp.search.kernels.lanes import kernel
from moeaelp.search.kernels.state import Singles, State
from moeaelp.search.kernels.survival import survive
from moeaelp.search.kernels.variation import cross, mutate, select_mates


@kernel
def evolve(state: State, model: PackedEyes, tile: Singles, fronts: int, generations: int) -> int:
    """Run some generations. Takes and returns the number of fronts among the parents."""
    genes, parents, children, crowding, nursery, arena = state
    for _ in range(generations):
        select_mates(parents, crowding, nursery, fronts)
        cross(genes, children, nursery)
        mutate(genes, children, nursery)
        evaluate(model, genes, children, tile, 0, children.size)
        fronts = survive(genes, parents, children, crowding, arena, fronts)
    return fronts
