"""Follow a recipe from Python's objects to a program's inputs, run it, and write its numbers back.

This is only ever compiled. It holds the GIL and runs no Python, so nothing changes under it. A
*cell* is a word that holds an object's address, or 0. `recipe.py` writes the sections. Each
is the address of its end followed by its rows.
"""

from typing import Any

from tabgym.compiler.binding import BOOLEAN, NUMPY, WHOLE
from tabgym.compiler.codegen.conversions import EXACT
from tabgym.compiler.direct.layout import (
    DATA,
    DTYPE,
    FLAGS,
    KIND,
    NDIM,
    SHAPE,
    TYPE,
    USED_FLAGS,
    VALUE,
)
from tabgym.compiler.direct.memory import (
    address_of,
    c_arguments,
    call_at,
    put,
    python,
    real_at,
    word,
)

# A recipe's first words: the program, its three arguments, the function's number of arguments, two
# spare words, and where its sections lie. The cells of the arguments follow.
PROGRAM, BLOCK, SCRATCH, SCRATCH_END, COUNT, SPARE, SPARE_KEY = range(0, 56, 8)
ENTRIES, PARTS, FIXED, PAIRS, NUMBERS, ASSIGNED, ARRAYS, GENERATORS, ARGUMENTS = range(56, 128, 8)
# A number's `kinds` has a bit for each set of flags that it may have, and this if held as a float.
AS_FLOAT = 256
# A program gives -1 when it stops. This says that the objects are not those that it was made for.
_STALE = -2


def follow() -> Any:
    """The body of a built-in function, whose `self` is an array that holds the recipe."""
    holder, arguments, count = c_arguments()
    recipe = word(holder + DATA)
    # Making an object's dict could start a collection, which may run Python.
    was_collecting = python("PyGC_Disable") & 1
    result = _run(recipe, arguments) if count == word(recipe + COUNT) else -1
    if was_collecting:
        python("PyGC_Enable")
    if result >= 0:
        return python("PyLong_FromLongLong", result)
    answer = address_of("NotImplemented") if result == _STALE else address_of("None")
    python("Py_IncRef", answer)
    return answer


def _run(recipe: int, arguments: int) -> Any:
    for place in range(0, 8 * word(recipe + COUNT), 8):
        put(recipe + ARGUMENTS + place, word(arguments + place))
    # A row: a dict, a key, and the cell for its value.
    for row in _rows(recipe, ENTRIES, 3):
        put(row + 16, python("PyDict_GetItemWithError", word(row), word(row + 8)))
    if not (_read_parts(recipe) and _is_as_it_was(recipe)):
        return _STALE
    if not (_read_arrays(recipe) and _read_generators(recipe)):
        return _STALE
    if not _read_numbers(recipe):
        return -1
    block, scratch = word(recipe + BLOCK), word(recipe + SCRATCH)
    result = call_at(word(recipe + PROGRAM), block, scratch, word(recipe + SCRATCH_END))
    if result >= 0:
        _write_numbers(recipe)
    else:
        _undo_draws(recipe)
    return result


def _rows(recipe: int, section: int, width: int) -> range:
    start = word(recipe + section)
    return range(start + 8, word(start), 8 * width)


def _is_a(thing: int, cls: int) -> bool:
    return thing != 0 and word(thing + TYPE) == cls


def _read_parts(recipe: int) -> bool:
    """A row: its cell, class, a cell for its dict, its end, and each attribute's name and cell."""
    start, place, key = word(recipe + PARTS), recipe + SPARE, recipe + SPARE_KEY
    row = start + 8
    while row < word(start):
        part, end = word(word(row)), word(row + 24)
        if not _is_a(part, word(row + 8)):
            return False
        attributes = python("PyObject_GenericGetDict", part, 0)
        python("Py_DecRef", attributes)
        put(row + 16, attributes)
        put(place, 0)
        # With the very same names, none can hide a method.
        if python("PyDict_Size", attributes) != (end - row - 32) >> 4:
            return False
        for entry in range(row + 32, end, 16):
            python("PyDict_Next", attributes, place, key, entry + 8)
            if word(key) != word(entry):
                return False
        row = end
    return True


def _is_as_it_was(recipe: int) -> bool:
    """A row of FIXED is an address and its word. One of PAIRS is two cells, and 1 if they match."""
    differences = 0
    for row in _rows(recipe, FIXED, 2):
        differences |= word(word(row)) ^ word(row + 8)
    for row in _rows(recipe, PAIRS, 3):
        differences |= int(word(word(row)) == word(word(row + 8))) ^ word(row + 16)
    return differences == 0


def _read_numbers(recipe: int) -> bool:
    """A row: its cell, its place in the block, its kinds, and the two words that were put there."""
    for row in _rows(recipe, NUMBERS, 5):
        thing, place, kinds = word(word(row)), word(row + 8), word(row + 16)
        if _is_a(thing, address_of("int")):
            flags, whole = WHOLE, python("PyLong_AsLongLongAndOverflow", thing, recipe + SPARE)
            if word(recipe + SPARE) & 0xFFFFFFFF:
                return False
        elif _is_a(thing, address_of("float")):
            flags, whole = 0, word(thing + VALUE)
        elif _is_a(thing, address_of("bool")):
            flags, whole = WHOLE | BOOLEAN, int(thing == address_of("True"))
        elif _is_a(thing, address_of("np.int")):
            flags, whole = NUMPY | WHOLE, word(thing + VALUE)
        elif _is_a(thing, address_of("np.float")):
            flags, whole = NUMPY, word(thing + VALUE)
        elif _is_a(thing, address_of("np.bool")):
            flags, whole = NUMPY | WHOLE | BOOLEAN, int(thing == address_of("np.True"))
        else:
            return False
        is_converted = kinds & AS_FLOAT and flags & WHOLE
        if not kinds >> flags & 1 or (is_converted and not -EXACT <= whole <= EXACT):
            return False
        if is_converted:
            put(place, float(whole))
        else:
            put(place, whole)
        put(place + 8, flags)
        put(row + 24, word(place))
        put(row + 32, flags)
    return True


def _write_numbers(recipe: int) -> None:
    """A row: the number's row in NUMBERS, the cell of its owner's dict, and its name."""
    for row in _rows(recipe, ASSIGNED, 3):
        read = word(row)
        place = word(read + 8)
        bits, flags = word(place), word(place + 8)
        if bits != word(read + 24) or flags != word(read + 32):
            is_converted = word(read + 16) & AS_FLOAT and flags & WHOLE
            if thing := _new_number(int(real_at(place)) if is_converted else bits, flags):
                python("PyDict_SetItem", word(word(row + 8)), word(row + 16), thing)
                python("Py_DecRef", thing)


def _new_number(bits: int, flags: int) -> Any:
    if flags == WHOLE:
        return python("PyLong_FromLongLong", bits)
    if flags == WHOLE | BOOLEAN:
        return python("PyBool_FromLong", bits)
    if flags & BOOLEAN:
        flag = address_of("np.True") if bits else address_of("np.False")
        python("Py_IncRef", flag)
        return flag
    kind = address_of("np.int") if flags & WHOLE else address_of("np.float")
    if thing := python("PyType_GenericAlloc", kind if flags else address_of("float"), 0):
        put(thing + VALUE, bits)
    return thing


def _read_arrays(recipe: int) -> bool:
    """A row: its cell, its place, dtype, flags, ndim, and the address of its widths or else -1."""
    for row in _rows(recipe, ARRAYS, 6):
        array, place, ndim = word(word(row)), word(row + 8), word(row + 32)
        if not (
            _is_a(array, address_of("ndarray"))
            and word(word(array + DTYPE) + KIND) == word(row + 16)
            and word(array + FLAGS) & USED_FLAGS == word(row + 24)
            and word(array + NDIM) & 0xFFFFFFFF == ndim
        ):
            return False
        put(place, word(array + DATA))
        for axis in range(0, 8 * ndim, 8):
            extent, width = word(word(array + SHAPE) + axis), word(word(row + 40) + axis)
            if width >= 0 and extent != width:
                return False
            put(place + 8 + axis, extent)
    return True


def _read_generators(recipe: int) -> bool:
    """A row: its cell, its place, where it holds its bit generator, and its saved state."""
    for row in _rows(recipe, GENERATORS, 6):
        rng, bits = word(word(row)), word(row + 16)
        if not (
            _is_a(rng, address_of("Generator")) and _is_a(word(rng + bits), address_of("PCG64"))
        ):
            return False
        put(word(row + 8), rng + bits + 8)
        for saved, live in enumerate(_state_of(rng + bits + 8)):
            put(row + 24 + 8 * saved, word(live))
    return True


def _undo_draws(recipe: int) -> None:
    for row in _rows(recipe, GENERATORS, 6):
        for saved, live in enumerate(_state_of(word(word(row + 8)))):
            put(live, word(row + 24 + 8 * saved))


def _state_of(bitgen: int) -> tuple[int, int, int]:
    """The addresses of the words that a draw from PCG64 changes: 128 bits, and a spare 32."""
    outer = word(bitgen)
    return word(outer), word(outer) + 8, outer + 8
