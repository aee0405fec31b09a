"""Runs a network on OpenVINO, which is for CPUs: in 8 bits where the ranges of its values have been measured."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.models.topology import Ranges, Run, Tensor, Wiring
from weldwatch.models.weights import Weights, fitting

# OpenVINO reports its use over the network as it is imported, unless the package that does so cannot be.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov
import openvino.opset13 as op

# OpenVINO sets NumPy up at its first array, and deadlocks if two threads bring it their first at once.
ov.Tensor(np.zeros(1, np.float32), shared_memory=True)

# Processors without VNNI sum pairs of products in 16 bits. Weights of 7 bits cannot overflow that.
_LARGEST_WEIGHT = 63
_CHANNELS_FIRST, _CHANNELS_LAST, _ROWS_AND_COLUMNS = np.array([0, 3, 1, 2]), np.array([0, 2, 3, 1]), np.array([2, 3])


def load(wiring: Wiring, weights: Weights, ranges: Ranges, threads: int) -> Run:
    """Compiles a network. Up to `threads` threads can run it at once, each on one core. `weights` are folded."""
    layers = _Layers(weights, ranges)
    inputs, logits = layers.build(wiring)
    return _runner(ov.Model([logits], [inputs]), threads)


def load_recogniser(file: Path, height: int, wanted: Callable[[str], bool], threads: int) -> tuple[Run, list[str]]:
    """Compiles a PP-OCR text recogniser for grey lines of this height, and for the `wanted` characters alone.

    It gives logits for each step along a line. They stand for the characters that are returned, of which "" is none.
    """
    model = ov.Core().read_model(file)
    characters = ["", *model.get_rt_info(["framework", "character"]).astype(str).rstrip("\n").split("\n"), " "]
    kept = np.flatnonzero([wanted(each) for each in characters])
    last = {node.get_type_name(): node for node in model.get_ordered_ops()}
    # It was trained on several heights, and only its export fixed the one over which it averages.
    pool = last["AvgPool"]
    rows = op.reduce_mean(pool.input_value(0), np.array([2]), keep_dims=True)
    pool.output(0).replace(op.avg_pool(rows, [1, 2], [0, 0], [0, 0], [1, 2], exclude_pad=True).output(0))
    for node in last["MatMul"], last["Add"]:
        node.input(1).replace_source_output(op.gather(node.input_value(1), kept, -1).output(0))
    grey = op.parameter([1, 1, height, -1], np.float32)
    model.get_parameters()[0].output(0).replace(op.concat([grey] * 3, 1).output(0))
    shortened = ov.Model([last["Add"]], [grey])
    shortened.validate_nodes_and_infer_types()
    return _runner(shortened, threads), [characters[index] for index in kept]


def _runner(model: Tensor, threads: int) -> Run:
    compiled = _compile(model, threads)
    # A request keeps its working memory, so there are only as many as can run.
    idle: SimpleQueue[Tensor] = SimpleQueue()
    for _ in range(threads):
        idle.put(compiled.create_infer_request())

    def run(batch: Floats) -> Floats:
        request = idle.get()
        try:
            answer: Floats = request.infer(batch, share_inputs=True)[0]
        finally:
            idle.put(request)
        return answer

    return run


def measure_ranges(wiring: Wiring, weights: Weights, batches: Iterable[Floats]) -> Ranges:
    """The span of what goes into each convolution, over typical inputs."""
    layers = _Layers(weights, {})
    inputs, _ = layers.build(wiring)
    axes = np.arange(4)
    ends = [end(x, axes) for x in layers.fed.values() for end in (op.reduce_min, op.reduce_max)]
    compiled = _compile(ov.Model(ends, [inputs]), 1)
    seen = np.array([compiled(batch).to_tuple() for batch in batches], float).reshape(-1, len(layers.fed), 2)
    lows, highs = np.minimum(seen[..., 0].min(axis=0), 0), np.maximum(seen[..., 1].max(axis=0), 1e-3)
    return {name: (round(low, 4), round(high, 4)) for name, low, high in zip(layers.fed, lows, highs, strict=True)}


def _compile(model: Tensor, threads: int) -> Tensor:
    # Left to itself it would use bfloat16 on some processors, and a film's result would depend on the machine.
    options = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    return ov.Core().compile_model(model, "CPU", options | {"NUM_STREAMS": threads, "INFERENCE_NUM_THREADS": threads})


class _Layers:
    def __init__(self, weights: Weights, ranges: Ranges) -> None:
        self._weights, self._ranges = weights, ranges
        self.fed: dict[str, Tensor] = {}
        """Each value that convolutions take in, under the name of the first that does."""
        self._rounded: dict[int, Tensor | None] = {}

    def build(self, wiring: Wiring) -> tuple[Tensor, Tensor]:
        inputs = op.parameter([-1, *(size or -1 for size in wiring.input_shape)], np.float32)
        return inputs, wiring.connect(self, op.transpose(inputs, _CHANNELS_FIRST))

    def conv(
        self,
        x: Tensor,
        name: str,
        filters: int,
        size: int | tuple[int, int] = 3,
        stride: int = 1,
        *,
        relu: bool = True,
        ceiling: float | None = None,
        pad: int | None = None,
    ) -> Tensor:
        channels = x.get_output_partial_shape(0)[1].get_length()
        shape = *np.broadcast_to(size, 2).tolist(), channels, filters
        kernel = fitting(self._weights, f"{name}/kernel", shape).transpose(3, 2, 0, 1)
        if (rounded := self._in_8_bits(x, name)) is None:
            weights = op.constant(np.ascontiguousarray(kernel))
        else:
            x, unit = rounded, np.maximum(np.abs(kernel).max(axis=(1, 2, 3), keepdims=True), 1e-12) / _LARGEST_WEIGHT
            whole = op.constant(np.ascontiguousarray(np.rint(kernel / unit).astype(np.int8)))
            weights = op.multiply(op.convert(whole, "f32"), np.ascontiguousarray(unit))
        edges, mode = [pad or 0] * 2, "same_upper" if pad is None else "explicit"
        x = op.convolution(x, weights, [stride] * 2, edges, edges, [1, 1], auto_pad=mode)
        x = op.add(x, fitting(self._weights, f"{name}/bias", (filters,)).reshape(1, -1, 1, 1))
        return op.clamp(x, 0, ceiling) if ceiling else op.relu(x) if relu else x

    def add(self, x: Tensor, y: Tensor, *, relu: bool = False) -> Tensor:
        # A shortcut that exists in 8 bits is read in 8 bits, so that the wider form need not be kept.
        total = op.add(*(self._rounded.get(each.get_instance_id()) or each for each in (x, y)))
        return op.relu(total) if relu else total

    def max_pool(self, x: Tensor) -> Tensor:
        return ov.opset1.max_pool(x, [2, 2], [1, 1], [1, 1], [3, 3])

    def double(self, x: Tensor) -> Tensor:
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return op.interpolate(x, np.full(2, 2, np.float32), "nearest", "scales", axes=_ROWS_AND_COLUMNS, **nearest)

    def head(self, x: Tensor, hidden: int, labels: int) -> Tensor:
        features = op.reduce_mean(x, _ROWS_AND_COLUMNS)
        return self._dense(op.relu(self._dense(features, "hidden", hidden)), "labels", labels)

    def maps(self, x: Tensor, count: int) -> Tensor:
        return op.transpose(self.conv(x, "maps", count, 1, relu=False), _CHANNELS_LAST)

    def _dense(self, x: Tensor, name: str, units: int) -> Tensor:
        kernel = fitting(self._weights, f"{name}/kernel", (x.get_output_partial_shape(0)[1].get_length(), units))
        return op.add(op.matmul(x, kernel, False, False), fitting(self._weights, f"{name}/bias", (units,)))

    def _in_8_bits(self, x: Tensor, name: str) -> Tensor | None:
        key = x.get_instance_id()
        if key not in self._rounded:
            self.fed[name], self._rounded[key] = x, None
            if name in self._ranges:
                low, high = self._ranges[name]
                # Zero must be one of the 256 levels, since padding is zero.
                top = max(high, -low)
                ends = np.float32(-top * 128 / 127 if low < 0 else 0), np.float32(top)
                self._rounded[key] = op.fake_quantize(x, *ends, *ends, 256)
        return self._rounded[key]
