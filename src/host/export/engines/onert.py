"""Runs one segment on onert."""

import os
from typing import Any

import numpy as np

from .common import Array, Json, engine


def run(path: str, segment: Json, settings: Json, inputs: list[Array]) -> list[Any]:
    # onert.infer.session refuses quantised inputs, so this calls the binding under it.
    api = engine("onert.native.libnnfw_api_pybind", "onert")
    earlier = dict(os.environ)
    os.environ.update(settings)
    try:
        session = api.infer.nnfw_session(path, settings["BACKENDS"])
        for index, array in enumerate(inputs):
            if tuple((info := session.input_tensorinfo(index)).dims) != array.shape:
                info.rank, info.dims = array.ndim, list(array.shape)
                session.set_input_tensorinfo(index, info)
        session.set_prepare_config(api.prepare_config.ENABLE_INTERNAL_OUTPUT_ALLOC)
        session.prepare()
        for index, array in enumerate(inputs):
            session.set_input(index, array)
        session.run()
        return [np.array(session.get_output(index)) for index in range(session.output_size())]
    finally:
        os.environ.clear()
        os.environ.update(earlier)
