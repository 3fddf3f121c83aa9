"""Random float graphs, with forks, joins, shared constants and several inputs and outputs."""

import numpy as np

from examples.tflite_writer import TfliteWriter
from tests.support.models import onnx_model, save

SHAPE = (2, 6)
OPERATORS = {
    "Add": ("ADD", "AddOptions", np.add),
    "Sub": ("SUB", "SubOptions", np.subtract),
    "Mul": ("MUL", "MulOptions", np.multiply),
    "Tanh": ("TANH", "", np.tanh),
    "Sigmoid": ("LOGISTIC", "", lambda x: 1 / (1 + np.exp(-x))),
}


class RandomGraph:
    """Values are numbered: the inputs, the constants, and then one for each operator."""

    INPUTS = 2
    CONSTANTS = 2

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        given = self.INPUTS + self.CONSTANTS
        self.values = [random.uniform(-1, 1, SHAPE).astype(np.float32) for _ in range(given)]
        self.operators = []
        while len(self.operators) < 8 + seed % 12:
            kind = random.choice(list(OPERATORS))
            count = len(self.values)
            recent = random.integers(max(count - 5, 0), count) if self.operators else 0
            operands = [int(recent), int(random.integers(count))]
            operands = operands[: 1 if kind in ("Tanh", "Sigmoid") else 2]
            self.operators.append((kind, operands))
            self.values.append(OPERATORS[kind][2](*(self.values[i] for i in operands)))
        used = {i for _, operands in self.operators for i in operands}
        made = range(given, len(self.values))
        self.outputs = [i for i in made if i not in used or random.random() < 0.1]

    def write(self, extension):
        return self.write_onnx() if extension == "onnx" else self.write_tflite(extension)

    def write_onnx(self):
        def ports(numbers):
            return ", ".join(f"float[2,6] v{i}" for i in numbers)

        given = self.INPUTS + self.CONSTANTS
        body = " ".join(
            f"v{given + n} = {kind}({', '.join(f'v{i}' for i in operands)})"
            for n, (kind, operands) in enumerate(self.operators)
        )
        constants = {f"v{i}": self.values[i] for i in range(self.INPUTS, given)}
        graph = f"({ports(range(self.INPUTS))}) => ({ports(self.outputs)}) {{ {body} }}"
        return onnx_model(graph, **constants)

    def write_tflite(self, extension):
        writer = TfliteWriter()
        inputs = [writer.tensor(SHAPE) for _ in range(self.INPUTS)]
        for value in self.values[self.INPUTS : self.INPUTS + self.CONSTANTS]:
            writer.constant(value)
        for kind, operands in self.operators:
            name, options, _ = OPERATORS[kind]
            writer.operator(name, operands, writer.tensor(SHAPE), options)
        writer.end_graph(inputs, self.outputs)
        return save(writer, f"model.{extension}")

    def arguments(self):
        """Those that give it its inputs and expect NumPy's outputs."""
        arguments = ["--atol", 1e-4]
        for flag, numbers in (("--input", range(self.INPUTS)), ("--expect", self.outputs)):
            for port, number in enumerate(numbers):
                np.save(f"v{number}.npy", self.values[number])
                arguments += [flag, f"{port}=@v{number}.npy"]
        return arguments
