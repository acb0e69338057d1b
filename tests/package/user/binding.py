"""usage: binding.py LIBRARY PLUGIN. Calls arcrt itself through ctypes, and then a plugin."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor


class Type(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("size", ctypes.c_size_t),
                ("rest", ctypes.c_size_t * 15)]


arcrt = ctypes.CDLL(sys.argv[1])
arcrt.arc_alloc.restype = arcrt.arc_retain.restype = ctypes.c_void_p
box = Type(b"Box", 64)


def count_of_a_retained_object(_: int) -> int:
    made = ctypes.c_void_p(arcrt.arc_alloc(ctypes.byref(box), ctypes.c_size_t(box.size)))
    arcrt.arc_retain(made)
    count: int = arcrt.arc_count(made)
    arcrt.arc_release(made)
    arcrt.arc_release(made)
    return count


with ThreadPoolExecutor(4) as pool:
    assert set(pool.map(count_of_a_retained_object, range(1000))) == {2}
sys.exit(ctypes.CDLL(sys.argv[2]).main())
