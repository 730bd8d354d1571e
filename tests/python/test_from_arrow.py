"""Batches from the tables of pyarrow, polars and pandas."""

import gc
import itertools

import numpy as np
import pytest
import recwire
from recwire import InvalidError, MalformedError, NotFoundError, ShapeError
from small_model import EXPECTED, contents

REASON = "it needs pyarrow, polars and pandas: ./dev test-torchrec"
pa = pytest.importorskip("pyarrow", reason=REASON)
pl = pytest.importorskip("polars", reason=REASON)
pd = pytest.importorskip("pandas", reason=REASON)

from_arrow, from_dict = recwire.KeyedJaggedTensor.from_arrow, recwire.KeyedJaggedTensor.from_dict
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
LISTS = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]


def read(column):
    """The ids and the lengths of one column."""
    return contents(from_arrow(pa.table({"a": column})))[1:3]


@pytest.mark.parametrize(
    "make",
    [
        pa.table,
        pa.record_batch,
        lambda data: pa.table(data).to_reader(max_chunksize=1),
        pl.DataFrame,
        pd.DataFrame,
    ],
)
def test_a_model_takes_each_kind_of_table(model, make):
    batch = from_arrow(make({"user": [[0, 1], [2]], "item": [None, [9, 19]]}))
    assert np.from_dlpack(model(batch)["pooled"]).tolist() == EXPECTED


def draw_column(random, n_rows):
    """Random bags in a random layout, and their weights."""

    def maybe(value):
        return None if random.random() < 0.2 else value

    dtype, form, size = random.choice(INTEGERS), random.integers(6), int(random.integers(1, 4))
    least, most = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
    lengths = random.integers(4, size=n_rows) if form < len(LISTS) else [size] * n_rows
    ids = [[maybe(int(i)) for i in random.integers(least, most, n, endpoint=True)] for n in lengths]
    weights = [random.normal(size=n).tolist() for n in lengths]
    if form == 5:
        ids, weights = [bag[0] for bag in ids], [bag[0] for bag in weights]
    wrap = [*LISTS, lambda item: pa.list_(item, size), lambda item: item][form]
    return (
        pa.array(map(maybe, ids), wrap(pa.from_numpy_dtype(dtype))),
        pa.array(weights, wrap(pa.float64() if random.integers(2) else pa.float32())),
    )


def cut(random, column):
    """The same rows, as slices that start at offsets of their own."""
    ends = sorted([0, len(column), *random.integers(len(column) + 1, size=random.integers(3))])
    return pa.chunked_array([column[a:b] for a, b in itertools.pairwise(ends)])


@pytest.mark.parametrize("seed", range(200))
def test_random_tables_agree_with_from_dict(seed):
    random = np.random.default_rng(seed)
    n_rows, columns, weights = random.integers(1, 40), {}, {}
    keys = list("abcd"[: random.integers(1, 5)])
    for key in keys:
        ids, scores = draw_column(random, n_rows)
        if pa.types.is_integer(ids.type) and random.integers(2):
            ids = ids.dictionary_encode(random.choice(["mask", "encode"]))
        columns[key] = cut(random, ids)
        if random.integers(2):
            weights[key], columns[f"{key} weight"] = f"{key} weight", cut(random, scores)

    whole, rows = pa.table(columns), (random.integers(n_rows + 1), random.integers(n_rows + 1))
    table = whole.slice(*rows)
    lists = table.to_pydict()
    expected = from_dict({k: lists[k] for k in keys}, {k: lists[w] for k, w in weights.items()})
    tables = [table, table.to_pandas(types_mapper=pd.ArrowDtype)]
    if not any("view" in str(type_) or "dictionary" in str(type_) for type_ in whole.schema.types):
        tables.append(pl.from_arrow(whole).slice(*rows))
    for each in tables:
        assert contents(from_arrow(each, weights=weights)) == contents(expected)


def test_a_null_list_hides_the_range_that_it_covers():
    mask = pa.array([False, True, False])
    assert read(pa.ListArray.from_arrays([0, 1, 3, 4], [5, 6, 7, 8], mask=mask)) == (
        [5, 8],
        [1, 0, 1],
    )


def test_list_views_may_overlap_and_come_in_any_order():
    items = pa.array([4, 5, 6, 7])[1:]
    assert read(pa.ListViewArray.from_arrays([1, 0], [2, 2], items)) == ([6, 7, 5, 6], [2, 2])


def test_dictionaries_may_differ_by_chunk_and_hold_lists_or_lie_in_them():
    encode = pa.DictionaryArray.from_arrays
    chunks = [encode(pa.array([1, None], "uint8"), pa.array([6, 7, 8])[i:]) for i in (0, 1)]
    assert read(pa.chunked_array(chunks)) == ([7, 8], [1, 0, 1, 0])
    assert read(encode([1, 0, 1], pa.array([None, [5, 6]]))) == ([5, 6, 5, 6], [2, 0, 2])
    assert read(pa.ListArray.from_arrays([0, 2, 3], encode([1, 1, 0], [5, 6]))) == (
        [6, 6, 5],
        [2, 1],
    )


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_columns_that_hold_no_id_have_empty_bags(make):
    table = make({"a": [None, None], "b": [[], []], "c": [[None], None]})
    assert contents(from_arrow(table)) == (["a", "b", "c"], [], [0] * 6, None)


def test_a_column_of_structs_is_a_table_whose_rows_may_be_null():
    rows = pa.StructArray.from_arrays([[5, 6, 7]], ["a"], mask=pa.array([False, True, False]))
    assert contents(from_arrow(pa.chunked_array([rows[1:]])))[1:3] == ([7], [0, 1])


@pytest.mark.parametrize(("dtype", "digits"), [("f2", 11), ("f4", 24), ("f8", 53)])
def test_a_float_is_an_id_only_if_it_cannot_have_been_rounded(dtype, digits):
    most = 2**digits - 1
    assert read(np.array([most, np.nan, -most], dtype)) == ([most, -most], [1, 0, 1])
    for rounded in (most + 2, -most - 2, np.inf):
        with pytest.raises(InvalidError, match=r"row 1 of the column 'a': .* rounded id"):
            read(np.array([0, rounded], dtype))


def test_pandas_integers_with_gaps():
    frame = pd.DataFrame(
        {
            "floats": [3, None],
            "nullable": pd.array([2**62 + 1, None], "Int64"),
            "category": pd.Categorical([None, 5]),
            "arrays": [np.array([6, 7]), np.nan],
        }
    )
    assert frame["floats"].dtype == float
    assert contents(from_arrow(frame))[1:3] == ([3, 2**62 + 1, 5, 6, 7], [1, 0, 1, 0, 0, 1, 2, 0])
    with pytest.raises(InvalidError, match=r"'a'.*Int64"):
        from_arrow(pd.DataFrame({"a": [2**62 + 1, None]}))


def test_a_pandas_index_is_a_key_only_if_it_is_named_in_keys():
    frame = pd.DataFrame({"user": [7, 8, 9], "name": list("xyz"), "item": [1, 2, 3]})
    assert from_arrow(frame[["item"]].iloc[[2, 0, 1]]).keys() == ["item"]
    indexed = frame.set_index(["user", "name"])
    assert from_arrow(indexed).keys() == ["item"]
    assert contents(from_arrow(indexed, ["user"]))[:2] == (["user"], [7, 8, 9])


@pytest.mark.parametrize(
    ("column", "error", "message"),
    [
        (["x"], ShapeError, "'b' holds text.*keys="),
        (pa.array(["x"]).dictionary_encode(), ShapeError, "'b' holds text.*keys="),
        ([True], ShapeError, "'b' holds booleans.*keys="),
        (pa.array([1], "timestamp[s]"), ShapeError, "'b' holds times.*keys="),
        (pa.array([1], pa.decimal128(9)), ShapeError, "'b' holds decimals.*keys="),
        ([{"id": 1}], ShapeError, "'b' holds structs.*keys="),
        ([["x"]], ShapeError, "'b' holds lists of text.*keys="),
        ([[[1]]], ShapeError, "'b' holds lists of lists.*keys="),
        ([0.5], InvalidError, r"'b': 0\.5 is not an id.*keys="),
        (pa.array([2**63], "uint64"), InvalidError, f"'b': the id {2**63} does not fit"),
    ],
)
def test_a_column_that_is_not_ids_is_named_and_can_be_left_out(column, error, message):
    table = pa.table({"a": [1], "b": column, "c": [2]})
    with pytest.raises(error, match=message):
        from_arrow(table)
    assert contents(from_arrow(table, keys=["c", "a"])) == (["c", "a"], [2, 1], [1, 1], None)


@pytest.mark.parametrize(
    ("weights", "error", "message"),
    [
        ([[1.0], [1.0]], ShapeError, "it has 2 ids, but 'w' has 1 weights"),
        ([[1.0], None], ShapeError, "it has 2 ids, but 'w' has 0 weights"),
        ([[1.0], [1.0, None]], InvalidError, "a weight in 'w' is null"),
        ([[1.0], [1.0, np.nan]], InvalidError, "a weight in 'w' is null"),
        ([[1.0], [1.0, 1e39]], InvalidError, "a weight in 'w' .* not finite"),
    ],
)
def test_weights_must_match_their_ids(weights, error, message):
    reader = pa.table({"a": [[1], [2, 3]], "w": weights}).to_reader(max_chunksize=1)
    with pytest.raises(error, match=f"row 1 of the column 'a': {message}"):
        from_arrow(reader, weights={"a": "w"})


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16"])
def test_weights_may_be_any_numbers(dtype):
    table = pa.table({"a": [5, 6], "w": np.array([2, 3], dtype)})
    assert contents(from_arrow(table, weights={"a": "w"})) == (["a"], [5, 6], [1, 1], [2, 3])


def test_wrong_arguments():
    table = pa.table([[1], [2], [3]], names=["a", "twice", "twice"])
    for arguments, error, message in [
        ((table,), InvalidError, "2 columns named 'twice'"),
        ((table, ["b"]), NotFoundError, "no column 'b'"),
        ((table, ["a", "a"]), InvalidError, "'a' twice"),
        ((table, "a"), TypeError, "not the one string"),
        ((table, []), ValueError, "at least one key"),
        ((table, ["a"], {"a": "w"}), NotFoundError, "no column 'w'"),
        ((table, ["a"], {"b": "a"}), NotFoundError, "weights for 'b'"),
        ((table, ["a"], {"a": [1.0]}), TypeError, "the name of a column"),
        ((table["a"],), TypeError, "not from one column"),
        (({"a": [1]},), TypeError, "__arrow_c_stream__, which this dict lacks"),
    ]:
        with pytest.raises(error, match=message):
            from_arrow(*arguments)


@pytest.mark.parametrize("wrong", [-1, 4, 2**31 - 1])
def test_damaged_offsets_and_indices_are_not_followed(wrong):
    numbers, items = np.array([0, 1, 2], "i4"), pa.array([5, 6, 7])
    shared = pa.array(numbers)
    tables = [
        pa.table({"a": pa.ListArray.from_arrays(shared, items)}),
        pa.table({"a": pa.DictionaryArray.from_arrays(shared, items)}),
    ]
    numbers[1] = wrong
    for table in tables:
        with pytest.raises(MalformedError, match=r"'a': .* outside its array"):
            from_arrow(table)


def test_a_reader_that_fails_is_reported_and_every_chunk_is_released():
    def read_chunks(last):
        def chunks():
            yield pa.record_batch({"a": [1.0] * 1000})
            if last is None:
                raise OSError("the disk is gone")
            yield pa.record_batch({"a": [last] * 1000})

        return from_arrow(pa.RecordBatchReader.from_batches(pa.schema({"a": "f8"}), chunks()))

    gc.collect()
    before = pa.total_allocated_bytes()
    batch = read_chunks(2.0)
    with pytest.raises(recwire.Error, match=r"cannot read the table: .*the disk is gone"):
        read_chunks(None)
    with pytest.raises(InvalidError, match="row 1000 "):
        read_chunks(2.5)
    gc.collect()
    assert pa.total_allocated_bytes() == before
    assert contents(batch)[1] == [1] * 1000 + [2] * 1000
