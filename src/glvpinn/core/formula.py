"""The formula of a term beyond gLV, read into steps that both NumPy and JAX can follow."""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator

# One or two acting taxa, the affected one, and a fitted abundance to go with each acting taxon.
VARIABLES = ("x", "y", "own", "K", "L")
FUNCTIONS = ("exp", "log", "sqrt", "tanh")
OPERATIONS = ("number", "add", "subtract", "multiply", "divide", "power", *FUNCTIONS)
SIGNS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)
LONGEST = 200


class Step(NamedTuple):
    """Operands are places in a list that starts with the variables and gains each result."""

    operation: int
    left: int = 0
    right: int = 0
    number: float = 0.0


@cache
def steps_of(formula: str) -> tuple[Step, ...]:
    """Nothing but arithmetic is accepted, so a formula from a file cannot run code."""
    steps: list[Step] = []

    def add(step: Step) -> int:
        steps.append(step)
        return len(VARIABLES) + len(steps) - 1

    def place(node: ast.expr) -> int:
        match node:
            case ast.Name(name) if name in VARIABLES:
                return VARIABLES.index(name)
            case ast.Constant(int(number) | float(number)):
                return add(Step(0, number=float(number)))
            case ast.UnaryOp(ast.USub(), operand):
                return place(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
            case ast.BinOp(left, sign, right) if type(sign) in SIGNS:
                return add(Step(1 + SIGNS.index(type(sign)), place(left), place(right)))
            case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
                return add(Step(OPERATIONS.index(name), place(argument)))
        raise ValueError(
            f"'{ast.unparse(node)}' cannot be part of a formula. Use numbers, + - * / ^, "
            f"{', '.join(FUNCTIONS)} and the names {', '.join(VARIABLES)}"
        )

    if len(formula) > LONGEST:
        raise ValueError(f"a formula may have {LONGEST} characters, and this has {len(formula)}")
    try:
        result = place(ast.parse(formula.strip().replace("^", "**"), mode="eval").body)
    except SyntaxError:
        raise ValueError(f"'{formula}' is no formula. Write one like x / (K + x)") from None
    if not steps:
        add(Step(OPERATIONS.index("add"), result, add(Step(0))))
    return tuple(steps)


def evaluate(formula: str, variables: Sequence[Any], xp: Any) -> Any:
    """`xp` is `numpy` or `jax.numpy`."""
    values = list(variables)
    for operation, left, right, number in steps_of(formula):
        name = OPERATIONS[operation]
        operands = [values[left]] if name in FUNCTIONS else [values[left], values[right]]
        values.append(getattr(xp, name)(*operands) if operation else number)
    return values[-1]


def names_in(formula: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z]+\b", formula)) & set(VARIABLES)


def source_count(formula: str) -> int:
    return len(names_in(formula) & {"x", "y"})


def constant_count(formula: str) -> int:
    names = names_in(formula)
    return 2 if "L" in names else int("K" in names)


def as_factor(formula: str, words: Mapping[str, str]) -> str:
    """To stand after a coefficient, with `words` in place of its names or *, and ^ for powers."""
    text = re.sub(r"\b[A-Za-z]+\b|\*", lambda m: words.get(m[0], m[0]), formula.replace("**", "^"))
    is_sum = OPERATIONS[steps_of(formula)[-1].operation] in ("add", "subtract")
    return f"({text})" if is_sum else text


def _checked(formula: str) -> str:
    steps_of(formula)
    names = names_in(formula)
    if not names & {"x", "own"} or ("y" in names and "x" not in names):
        raise ValueError(f"'{formula}' needs an acting taxon x; y is for a second one")
    if "L" in names and "y" not in names:
        raise ValueError(f"in '{formula}', L needs the second acting taxon y, whose units it has")
    for rare in np.array([[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1]]):
        with np.errstate(all="ignore"):
            near, nearer = (
                evaluate(formula, [*low**rare, 0.5, 0.5], np) for low in (1e-50, 1e-100)
            )
        if not np.isclose(near, nearer, atol=1e-3):
            raise ValueError(
                f"'{formula}' has no limit as an abundance falls to zero, so no taxon could be "
                "absent. Add a constant, as in log(1 + x / K)"
            )
    return formula.strip()


Formula = Annotated[str, AfterValidator(_checked)]
