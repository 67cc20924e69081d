"""`maxagree chow ...`: Chow parameters, voting power, and learning from one attribute."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from fractions import Fraction
from typing import Any

import maxagree as ma
from maxagree.cli import swings
from maxagree.cli.options import FAILED_CHECK, INTERRUPTED, add_command, add_json, note
from maxagree.errors import escaped

Args = argparse.Namespace
Report = dict[str, Any]

_SOURCE = "; @FILE or - reads it from a file or standard input"
_PERCEPTRON = "threshold and weights, as 3:2,1,1 or '[-1; 2, -3]'"
_FUNCTION = f"{_PERCEPTRON}, or a truth table, as 0110"
_EEC = "12:4,4,4,2,2,1"
_OPTIONS: dict[str, dict[str, Any]] = {
    "function": {"help": _FUNCTION + _SOURCE},
    "other": {"help": "a second function, in the same notation"},
    "perceptron": {"help": _PERCEPTRON + _SOURCE},
    "numbers": {"nargs": "+", "help": "a list, with commas or spaces" + _SOURCE},
    "points": {"nargs": "+", "help": "each a list of coordinates, with commas"},
    "n": {"type": int, "help": "the number of variables"},
    "--samples": {"type": int, "metavar": "N", "help": "work from N random examples"},
    "--confidence": {"default": "0.95", "help": "of the error stated for samples (0.95)"},
    "--seed": {"type": int, "default": 0, "help": "of the random numbers (0)"},
    "--time-limit": {"type": float, "default": 60, "metavar": "S", "help": "in seconds (60)"},
    "--threads": {"type": int, "default": 1, "metavar": "N"},
    "--method": {"choices": ("auto", "cuts", "lp"), "default": "auto"},
    "--smallest": {"action": "store_true", "help": "find the least total weight, up to n = 16"},
    "--probabilities": {"action": "store_true", "help": "the numbers are p_0, ..., p_n"},
    "--majority": {"metavar": "Q", "help": "fix the quota at this fraction, such as 2/3"},
    "--epsilon": {"help": "the error allowed, at most 1/2"},
    "--delta": {"default": "0.05", "help": "the chance of failure allowed (0.05)"},
    "--radius": {"required": True, "help": "how near the hyperplane a vertex must be"},
    "--sizes": {"default": "100,1000,10000,100000", "help": "numbers of examples, with commas"},
    "--trials": {"type": int, "default": 10, "help": "at each size (10)"},
    "--plot": {"metavar": "FILE", "help": "draw it as PNG, SVG or PDF"},
    "file": {"help": "the picture to write: PNG, SVG or PDF"},
}
_SAMPLED = "--samples --confidence --seed"
_COMMANDS: list[tuple[str, Callable[[Args], Report], str, str]] = []


def _command(name: str, options: str, example: str) -> Callable[[Callable[[Args], Report]], None]:
    """Register a subcommand. Its docstring is its summary."""
    return lambda run: _COMMANDS.append((name, run, options, f"maxagree chow {name} {example}"))


def add_commands(commands: Any) -> None:
    summary = "Chow parameters, voting power, and learning a perceptron"
    epilog = f"example:\n  maxagree chow swings {_EEC}"
    chow = commands.add_parser("chow", help=summary, description=summary, epilog=epilog)
    subcommands = chow.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, run, options, example in _COMMANDS:
        parser = add_command(subcommands, name, _run, run.__doc__ or "", example)
        parser.set_defaults(report=run)
        for option in options.split():
            parser.add_argument(option, **_OPTIONS[option])
        add_json(parser)
    parser = add_command(subcommands, "swings", _run, swings.SUMMARY, *swings.EXAMPLES)
    swings.add_arguments(parser)
    for option in _SAMPLED.split():
        parser.add_argument(option, **_OPTIONS[option])
    add_json(parser)


def _run(args: Args) -> int:
    usual = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # 15,000 voters have counts longer than Python will print
    try:
        return _report(args) if "report" in args else swings.run(args)
    finally:
        sys.set_int_max_str_digits(usual)


def _report(args: Args) -> int:
    from maxagree.chow import notation

    if picture := getattr(args, "file", None):
        from maxagree.display.canvas import check_picture_path

        check_picture_path(picture)
    for name in ("function", "other"):
        if name in args:
            setattr(args, name, notation.read_function(getattr(args, name)))
    if "perceptron" in args:
        args.perceptron = notation.read_perceptron(args.perceptron)
    if "numbers" in args:
        args.numbers = notation.read_numbers(*args.numbers)
    if "points" in args:
        args.points = list(map(notation.read_numbers, args.points))
    if "sizes" in args:
        args.sizes = notation.read_numbers(args.sizes)
    try:
        report = args.report(args)
    except ma.chow.UndecidedError as error:
        note(str(error))
        report = {"status": "stopped"}
    if args.json:
        print(json.dumps(report, default=str))
    else:
        width = max(map(len, report))
        for key, value in report.items():
            print(f"{key.replace('_', ' '):{width}}  {_shown(value)}")
    if "interrupted" in report:
        return INTERRUPTED
    return 0 if report.get("holds", True) else FAILED_CHECK


@_command("parameters", f"function {_SAMPLED}", _EEC)
def _parameters(args: Args) -> Report:
    """the Chow parameters, the p_i and the mean satisfying assignment"""
    from maxagree.chow.measures import to_probabilities

    if args.samples is not None:
        return _estimate("probabilities", ma.chow.estimate_probabilities, args, args.function)
    m, *ones = chow = ma.chow.parameters(args.function)
    mean = [Fraction(a, m) for a in ones] if m else None
    return {"parameters": _exact(chow), "probabilities": to_probabilities(chow), "mean": mean}


@_command("distance", f"function other {_SAMPLED}", "2:1,1,1 01101001")
def _distance(args: Args) -> Report:
    """the disagreement and the Chow distance of two functions"""
    pair = args.function, args.other
    if args.samples is not None:
        report = _estimate("disagreement", ma.chow.estimate_disagreement, args, *pair)
        return report | {"disagreement": report["disagreement"][0]}
    return {"disagreement": ma.chow.disagreement(*pair), "distance": ma.chow.distance(*pair)}


@_command("invert", "numbers --method --smallest --time-limit", "14,12,12,12,10,10,7")
def _invert(args: Args) -> Report:
    """the perceptron with exactly the parameters m, a_1, ..., a_n"""
    from maxagree.chow.programs import check_milp_size
    from maxagree.solvers.budget import Budget

    budget = Budget(args.time_limit)
    if args.smallest:
        check_milp_size(len(args.numbers) - 1)
    found = ma.chow.invert(args.numbers, method=args.method, time_limit=args.time_limit)
    if args.smallest:
        try:
            found = ma.chow.smallest_weights(found, time_limit=budget.remaining())
        except ma.chow.UndecidedError:
            note("these weights are right, but the search for the smallest did not finish")
            return _weights(found) | {"status": "stopped"}
    return _weights(found) | {"status": "solver-optimal" if args.smallest else "exact"}


@_command(
    "approximate", "numbers --probabilities --time-limit", "0.5,0.87,0.63,0.62 --probabilities"
)
def _approximate(args: Args) -> Report:
    """a perceptron near some noisy parameters, or near very many"""
    given = {"probabilities" if args.probabilities else "parameters": args.numbers}
    near = ma.chow.approximate_inverse(**given, time_limit=args.time_limit)
    return _weights(near.perceptron) | {"residual": near.residual, "stopped": near.stopped}


@_command("design", "numbers --majority --time-limit --seed", "40,30,20,10")
def _design(args: Args) -> Report:
    """weights and a quota that come close to these shares of Banzhaf power"""
    design = ma.chow.inverse_banzhaf(
        args.numbers, majority=args.majority, time_limit=args.time_limit, seed=args.seed
    )
    report = asdict(design) | {"weights": _exact(design.weights), "quota": Fraction(design.quota)}
    if not args.json:
        report |= {"shares": list(map(float, design.shares)), "error": float(design.error)}
    return report


@_command("nearest", "function --time-limit --threads", "01101000")
def _nearest(args: Args) -> Report:
    """the perceptron that disagrees least with a function, found as a BSH instance"""
    near = ma.chow.nearest_perceptron(
        args.function, time_limit=args.time_limit, threads=args.threads
    )
    bounds: Report = {"disagreement": near.disagreement, "lower_bound": near.lower_bound}
    bounds |= {"status": near.status} | ({"interrupted": True} if near.interrupted else {})
    return _weights(near.perceptron) | bounds


@_command("count", "n", "4")
def _count(args: Args) -> Report:
    """count the threshold functions of n variables, and their distinct Chow parameters"""
    from maxagree.chow.census import census

    rows = census(args.n).chow.tolist()
    return {"functions": len(rows), "distinct_parameters": len(set(map(tuple, rows)))}


@_command("learn", "function --samples --epsilon --delta --seed --time-limit", "5:3,2,2,1,1")
def _learn(args: Args) -> Report:
    """learn a perceptron from examples that each show one attribute (Figure 1)"""
    from maxagree.chow.refusals import affordable
    from maxagree.solvers.budget import Budget

    # The hypothesis is tested afterwards, on as many random vertices as the limit allows.
    tests, learning = affordable(100_000, 1e-8 * (args.function.n + 1), Budget(args.time_limit))
    found = ma.chow.learn(
        ma.chow.Oracle(args.function, seed=args.seed),
        epsilon=args.epsilon or "0.1",
        delta=args.delta,
        samples=args.samples,
        time_limit=learning.remaining(),
    )
    facts = {name: getattr(found, name) for name in ("method", "samples", "residual", "stopped")}
    return _weights(found.perceptron) | facts | _error(args.function, found.perceptron, tests)


@_command("learning-curve", "function --sizes --trials --epsilon --seed --plot", "5:3,2,2,1,1")
def _learning_curve(args: Args) -> Report:
    """the learner's error against the number of examples"""
    from statistics import median

    sizes = [size.numerator if size == int(size) else size for size in args.sizes]
    curve = ma.chow.learning_curve(
        args.function, sizes, trials=args.trials, epsilon=args.epsilon or "0.1", seed=args.seed
    )
    if args.plot:
        _save(ma.chow.plot_learning(args.function, curve), args.plot)
    errors = curve.values()
    return {"samples": [*curve], "median": [*map(median, errors)], "worst": [*map(max, errors)]}


@_command("sample-size", "n --epsilon --delta", "10 --epsilon 0.1")
def _sample_size(args: Args) -> Report:
    """the sample sizes of Theorem 6, corrected, and a practical budget"""
    return asdict(ma.chow.sample_sizes(args.n, args.epsilon or "0.1", args.delta))


@_command("birkendorf", "function", "3:1,1,1")
def _birkendorf(args: Args) -> Report:
    """what the rule of Birkendorf et al. makes of a function, given unlimited data"""
    rule = ma.chow.birkendorf_rule(args.function)
    return _weights(rule) | _error(args.function, rule)


@_command("lemma-1", "points", "0,0,0 1,1,0 0,0,1")
def _lemma_1(args: Args) -> Report:
    """check that a subspace of dimension d holds at most 2^d vertices"""
    return asdict(ma.chow.lemma_1(args.points))


@_command("observation-1", "points", "0,0,0 0,1,1 1,0,1 1,1,0")
def _observation_1(args: Args) -> Report:
    """check that among many vertices, two agree on any few coordinates"""
    return asdict(ma.chow.observation_1(args.points))


@_command("theorem-2", "perceptron", "2:2,1,1,1")
def _theorem_2(args: Args) -> Report:
    """check that a hyperplane through many vertices has a short integer normal"""
    return asdict(ma.chow.theorem_2(args.perceptron.weights, args.perceptron.threshold))


@_command("theorem-3", "perceptron --radius", "1:1,1.000000001,1 --radius 1e-8")
def _theorem_3(args: Args) -> Report:
    """find a hyperplane through all the vertices that are near a given one"""
    check = ma.chow.theorem_3(args.perceptron.weights, args.perceptron.threshold, args.radius)
    normal, offset = check.hyperplane or (None, None)
    facts = {"alpha": check.alpha, "beta": check.beta, "applies": check.applies}
    return facts | {"normal": normal, "offset": offset, "holds": check.holds}


@_command("theorem-4", "perceptron other", "2:1,1,1 1:1,0,0")
def _theorem_4(args: Args) -> Report:
    """check the distance between the means of the two regions of disagreement"""
    return asdict(ma.chow.theorem_4(args.perceptron, args.other))


@_command("lemma-5", "perceptron other --epsilon", "2:1,1,1 1:1,0,0")
def _lemma_5(args: Args) -> Report:
    """check the lower bound on the Chow distance"""
    return asdict(ma.chow.lemma_5(args.perceptron, args.other, args.epsilon))


@_command("plot-distance", "perceptron file --seed", "14:7,6,5,4,3,2,1,1 distance.png")
def _plot_distance(args: Args) -> Report:
    """draw Chow distance against disagreement, with Lemma 5's bound"""
    _save(ma.chow.plot_distance(args.perceptron, seed=args.seed), args.file)
    return {"file": args.file}


def _estimate(name: str, estimator: Any, args: Args, *subject: Any) -> Report:
    found = estimator(*subject, samples=args.samples, confidence=args.confidence, seed=args.seed)
    report = asdict(found)
    return {name: report.pop("values")} | report


def _error(function: Any, hypothesis: Any, *samples: int) -> Report:
    from maxagree.chow.sampling import error_rate

    error = error_rate(function, hypothesis, *samples)
    return {"disagreement" if isinstance(error, Fraction) else "sampled_disagreement": error}


def _weights(perceptron: Any) -> Report:
    return {"weights": _exact(perceptron.weights), "threshold": Fraction(perceptron.threshold)}


def _exact(values: Any) -> list[Fraction]:
    """As Fractions, which JSON gets as strings: many readers would round a long integer."""
    return list(map(Fraction, values))


def _save(figure: Any, path: str) -> None:
    from maxagree.display.canvas import save

    save(figure, path)


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    return "none" if value is None else escaped(str(value))
