"""CUDA graphs' rules, on a CPU.

While recording, nothing is changed, and nothing may pass between host and device. A replay runs the
same operations with the same Python numbers on the same memory, which the graph does not own.
"""

import contextlib
import weakref
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from skillqg.engine import engine, graphs

_WAIT_FOR_THE_DEVICE = {"item", "_local_scalar_dense", "is_nonzero", "nonzero", "nonzero_numpy"}
_WAIT_FOR_THE_DEVICE |= {"bincount", "masked_select", "repeat_interleave", "lift_fresh"}


def _memory(tensors):
    return [each.untyped_storage() for each in tree_leaves(tensors) if torch.is_tensor(each)]


class Stream:
    def wait_stream(self, other):
        pass


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self._operations, self._own, self._borrowed, self.replays = [], set(), [], 0

    def pool(self):
        return 0

    def capture_begin(self, pool, capture_error_mode):
        self._recording = contextlib.ExitStack()
        self._recording.enter_context(patch.object(torch.Tensor, "tolist", None))
        self._recording.enter_context(self)

    def capture_end(self):
        self._recording.close()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options, name = options or {}, operation.overloadpacket.__name__
        assert name not in _WAIT_FOR_THE_DEVICE, name
        if name.startswith("index") and isinstance(arguments[1], list):
            assert all(each is None or each.dtype != torch.bool for each in arguments[1])
        inputs = _memory((arguments, options))
        self._borrowed += [weakref.ref(each) for each in inputs if each.data_ptr() not in self._own]
        in_place = operation._schema.is_mutable
        result = arguments[0] if in_place else operation(*arguments, **options)
        made = {each.data_ptr() for each in _memory(result)} - {each.data_ptr() for each in inputs}
        self._own |= made
        if in_place or made:
            held = tree_map_only(torch.Tensor, self._address, (arguments, options))
            self._operations.append((operation, held, result if made else None))
        return result

    def _address(self, tensor):
        """A tensor on the same memory that does not keep borrowed memory alive."""
        memory = tensor.untyped_storage()
        if memory.data_ptr() in self._own:
            return tensor
        alias = torch._C._construct_storage_from_data_pointer(
            memory.data_ptr(), tensor.device, memory.nbytes()
        )
        layout = tensor.storage_offset(), tensor.shape, tensor.stride()
        return torch.empty(0, dtype=tensor.dtype).set_(alias, *layout)

    def replay(self):
        assert all(each() is not None for each in self._borrowed), "the graph reads freed memory"
        self.replays += 1
        for operation, (arguments, options), recorded in self._operations:
            result = operation(*arguments, **options)
            if recorded is not None:
                for old, new in zip(tree_leaves(recorded), tree_leaves(result), strict=True):
                    old.copy_(new)


def replay_on_the_cpu(monkeypatch):
    """Returns the list that the graphs are added to."""
    made = []

    class Listed(Graph):
        def __init__(self):
            super().__init__()
            made.append(self)

    monkeypatch.setattr(engine, "replays_steps", lambda device: True)
    monkeypatch.setattr(graphs, "_RECORDER", graphs._Recorder())
    monkeypatch.setattr(torch.cuda, "CUDAGraph", Listed)
    monkeypatch.setattr(torch.cuda, "Stream", Stream)
    monkeypatch.setattr(torch.cuda, "current_stream", Stream)
    monkeypatch.setattr(torch.cuda, "stream", contextlib.nullcontext)
    return made
