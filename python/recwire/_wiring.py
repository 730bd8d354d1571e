"""The paths and the wiring of live models and programs alike, and what a file cannot hold."""

from collections.abc import Collection, Iterable, Mapping

from ._errors import InvalidError

OR_WHOLE = "or export the whole prediction with recwire.onnx.export"

# What torch.compile and activation checkpointing call the module that they wrap. They pass its
# attributes on, so a path without these steps still leads to the same place.
WRAPPED = ("_orig_mod", "_checkpoint_wrapped_module")


def unwrap_path(path: str) -> str:
    return ".".join(step for step in path.split(".") if step not in WRAPPED)


def explain_step(path: str) -> str:
    """Why an id map or a feature processor cannot be left out, and what to do instead."""
    return (
        f"'{path}' changes a batch's ids or weights, so a file without it would give other "
        "values. Export the module that it feeds alone, and give that file the changed batches"
    )


def explain_change(path: str, is_regroup: bool) -> str:
    """What to do about a forward that changes a module's input."""
    advice = (
        f"Pass exclude={[path]}, and make that change and the groups from the file's outputs"
        if is_regroup
        else f"Export that module alone, as model.get_submodule({path!r}), and make the same "
        "change to each batch before you run the file"
    )
    return f"A model file cannot hold that part of the forward. {advice}, {OR_WHOLE}"


def explain_plain_change(path: str) -> str:
    """The same for a plain table, which may as well be a part of the dense layers."""
    return (
        f"If it belongs to the dense layers, as a table of positions does, pass exclude={[path]}. "
        f"Otherwise export it alone, as model.get_submodule({path!r}), and make the same change "
        f"to each batch before you run the file, {OR_WHOLE}"
    )


def refuse_ambiguous_keys(
    path: str, groups: Iterable[Iterable[str]], keys: Mapping[str, Collection[str]]
) -> None:
    """A regroup's keys show what feeds it only if just one module gives each, excluded or not."""
    for key in (key for group in groups for key in group):
        givers = [giver for giver in keys if key in keys[giver]]
        if len(givers) > 1:
            raise InvalidError(
                f"the regroup '{path}' may take '{key}' from any of {givers}. Say which with "
                f"inputs={{'{path}': [...]}}, or show it with sample= if the model is live"
            )
