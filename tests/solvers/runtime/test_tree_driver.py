"""The driver, on a knapsack search that is small enough to read."""

import gzip
import random
from itertools import product

import pytest

from maxagree import InputError
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, to_the_end
from maxagree.solvers.runtime import NOTHING, Checkpoint, Found, Job, SliceResult, explore
from maxagree.stopping import Stop


class Knapsack:
    checkpoint_key = "knapsack"

    def __init__(self, seed):
        rng = random.Random(seed)
        self.sizes = [rng.randrange(50, 100) for _ in range(13)]
        self.values = [size + rng.randrange(9) for size in self.sizes]
        self.room = sum(self.sizes) // 2

    def total(self, numbers, node):
        return sum(number for number, taken in zip(numbers, node, strict=False) if taken)

    def job(self, node):
        return Job(node, self.total(self.values, node) + sum(self.values[len(node) :]))

    def roots(self):
        return [self.job((0,)), self.job((1,))]

    def work(self, job, best, effort, proving):
        stack, found, nodes = [job], Found(int(best[0]), ()), 0
        while stack and nodes < 20:
            node, bound, _ = stack.pop()
            nodes += 1
            if bound <= found.count or self.total(self.sizes, node) > self.room:
                continue
            if len(node) == len(self.sizes):
                found = Found(bound, node)
            else:
                stack += [self.job((*node, 0)), self.job((*node, 1))]
        return SliceResult(stack, found if found.witness else NOTHING, nodes)

    def improve(self, round, incumbent):
        return NOTHING

    def identity(self):
        return self.sizes, self.values

    def optimum(self):
        choices = product((0, 1), repeat=len(self.sizes))
        fitting = (node for node in choices if self.total(self.sizes, node) <= self.room)
        return max(self.total(self.values, node) for node in fitting)


class Packing:
    """The task of a knapsack, as the driver and its checkpoint see one."""

    problem, solution, count, bound = None, None, -1, 10**9

    def __init__(self, search):
        self.identity = search.identity

    def offer(self, solution):
        pass


def explore_to_the_end(search, budget=None, checkpoint=None, **settings):
    task, budget = Packing(search), budget or Budget()
    options = Options(saved=checkpoint and Checkpoint(checkpoint, task), **settings)
    explored = to_the_end(explore(search, NOTHING, task, options, budget, solution_of=tuple))
    if checkpoint:
        options.saved.save({})
    return explored


def stopping_after(reports, bounds):
    def progress(count, bound, seconds):
        bounds.append(bound)
        if len(bounds) % reports == 0:
            raise Stop

    return Budget(progress=progress)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_any_number_of_threads_proves_the_optimum(threads):
    search = Knapsack(threads)
    found, bound, *_ = explore_to_the_end(search, threads=threads)
    assert found.count == bound == search.optimum() == search.total(search.values, found.witness)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_search_resumed_many_times_has_a_sound_falling_bound(tmp_path, threads):
    search, bounds, runs = Knapsack(7), [], 0
    found, bound = NOTHING, None
    while found.count != bound:
        budget = stopping_after(40, bounds)
        found, bound, *_ = explore_to_the_end(search, budget, tmp_path / "state", threads=threads)
        runs += 1
    assert runs > 3
    assert bounds == sorted(bounds, reverse=True)
    assert bound == bounds[-1] == search.optimum()


def test_a_search_in_which_nothing_is_feasible_ends_with_the_bound_minus_one(tmp_path):
    search = Knapsack(2)
    search.room = -1
    for budget in (Budget(0), Budget()):
        explored = explore_to_the_end(search, budget, tmp_path / "state")
        assert explored.found == NOTHING
        assert (explored.bound == -1) != budget.cut_short


def test_a_foreign_or_damaged_checkpoint_is_refused_and_kept(tmp_path):
    path = tmp_path / "state"
    explore_to_the_end(Knapsack(1), stopping_after(9, []), path)
    saved = path.read_bytes()
    with pytest.raises(InputError, match="another instance"):
        explore_to_the_end(Knapsack(2), checkpoint=path)
    for damaged in (saved[:-9], b"my notes", gzip.compress(b"[]")):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="not an intact checkpoint"):
            explore_to_the_end(Knapsack(1), checkpoint=path)
        assert path.read_bytes() == damaged


def test_a_failure_in_any_thread_reaches_the_caller():
    class Failing(Knapsack):
        def work(self, job, *rest):
            if len(job.node) == 9:
                raise MemoryError
            return super().work(job, *rest)

    with pytest.raises(MemoryError):
        explore_to_the_end(Failing(3), threads=3)
