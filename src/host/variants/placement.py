"""Chooses the operators to quantise, and the tensors to round for them."""

from collections.abc import Collection

from .graph import Form, Graph, Operator, Placement, Recipe, Role

INT4_BLOCK = 32  # Weights that share a scale.


def candidates(graph: Graph, recipe: Recipe) -> list[Operator]:
    def fits(op: Operator) -> bool:
        if recipe.form is not Form.INT4:
            return True
        assert op.weights and op.weights.input_axis is not None
        return bool(graph.constant(op.weights.name).shape[op.weights.input_axis] % INT4_BLOCK == 0)

    return [op for op in graph.operators if op.role in recipe.roles and fits(op)]


def place(graph: Graph, recipe: Recipe, in_float: Collection[int]) -> Placement:
    chosen = {op for op in candidates(graph, recipe) if op.index not in in_float}
    if recipe.form is Form.STATIC and not recipe.integer_ports:
        chosen = without_strays(graph, recipe, chosen, in_float)
    operators = sorted(chosen, key=lambda op: op.index)
    written = {t for op in operators if writes_integers(recipe, op) for t in op.outputs}
    if recipe.integer_outputs:
        read = {tensor for op in operators for tensor in op.inputs}
        return Placement(operators, written, read - written)
    # OpenVINO does arithmetic on a kernel's result before it rounds it, at no cost.
    read = {tensor for op in operators if op.role is not Role.ARITHMETIC for tensor in op.inputs}
    return Placement(operators, read & written, read - written)


def alone(whole: Placement, recipe: Recipe, operators: list[Operator]) -> Placement:
    """The rounding in `whole` that is there for the sake of `operators`."""
    written = {t for op in operators for t in op.outputs if recipe.integer_outputs}
    written &= whole.at_source
    return Placement(operators, written, {t for op in operators for t in op.inputs} - written)


def writes_integers(recipe: Recipe, op: Operator) -> bool:
    """Only LiteRT lacks a matrix product with a float result."""
    return recipe.form is Form.STATIC and (op.role is not Role.MATRIX or "litert" in recipe.engines)


def without_strays(
    graph: Graph, recipe: Recipe, chosen: set[Operator], in_float: Collection[int]
) -> set[Operator]:
    """A cheap operator gains only by sparing its neighbours a conversion.

    So one without weights stays only between quantised operators. That leaves a model's
    preprocessing and its decoding in float, where one scale would serve unlike values badly.
    """

    def before(op: Operator) -> list[Operator]:
        return [graph.producers[tensor] for tensor in op.inputs if tensor in graph.producers]

    def after(op: Operator) -> list[Operator]:
        return [consumer for tensor in op.outputs for consumer in graph.consumers[tensor]]

    def pays(op: Operator) -> bool:
        fed = any(other in chosen and writes_integers(recipe, other) for other in before(op))
        feeds = any(other in chosen for other in after(op))
        if op.weights:
            return op.role is not Role.DEPTHWISE or fed or feeds
        # Its rounding would undo the gain of keeping a neighbour in float.
        return fed and feeds and not any(o.index in in_float for o in before(op) + after(op))

    chosen = set(chosen)
    doubtful = list(chosen)
    while doubtful:
        op = doubtful.pop()
        if op in chosen and not pays(op):
            chosen.remove(op)
            doubtful += before(op) + after(op)
    return chosen
