"""Standing between a model and TorchRec's or PyTorch's own code in its sparse modules.

A module's hooks and a subclass's forward stay outside, as a part of the model. So they land in the
graph, and only the lookup itself goes to the model file.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from torch import nn

Handler = Callable[..., Any]
"""Takes the module's path, and then the arguments of its forward."""


def _find_library_class(module: nn.Module) -> Any:
    return next(
        kind
        for kind in type(module).__mro__
        if kind.__module__.startswith(("torch.", "torchrec.")) and "forward" in vars(kind)
    )


def _derive(module: nn.Module, bases: tuple[type, ...], **members: Any) -> Any:
    """A class that errors and configs name as they do the module's own."""
    kind = type(module)
    return type(kind.__name__, bases, {"__module__": kind.__module__, **members})


def strip(module: nn.Module) -> nn.Module:
    """A module that shares the weights of `module`, but lacks its hooks and its own forward."""
    members = {"forward": _find_library_class(module).forward, "__call__": nn.Module.__call__}
    bare: nn.Module = object.__new__(_derive(module, (type(module),), **members))
    vars(bare).update(vars(module), _forward_hooks=OrderedDict(), _forward_pre_hooks=OrderedDict())
    vars(bare).pop("forward", None)
    return bare


@contextmanager
def intercepting(modules: Mapping[str, nn.Module], handle: Handler) -> Iterator[None]:
    """Calls `handle` in place of the library's forward, for these modules alone."""
    with ExitStack() as stack:
        for path, module in modules.items():
            own, library = type(module), _find_library_class(module)

            def forward(_: nn.Module, *args: Any, _path: str = path, **kwargs: Any) -> Any:
                return handle(_path, *args, **kwargs)

            # It comes just before the library's class, where super().forward() finds it.
            stub = _derive(module, (library,), forward=forward, __module__=__name__)
            stack.callback(setattr, module, "__class__", own)
            module.__class__ = stub if own is library else _derive(module, (own, stub))
        yield
