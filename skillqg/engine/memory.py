"""Telling the C allocator to reuse the memory of freed tensors.

By default glibc returns each large tensor to the kernel and faults the next one in, page by page,
which costs a tenth of the time. The settings hold for a whole process, so they are applied only to
processes that skillqg owns.
"""

import ctypes
import platform

# name: (mallopt's parameter number, value)
_SETTINGS = {
    "trim_threshold": (-1, 512 << 20),
    "top_pad": (-2, 64 << 20),
    "mmap_threshold": (-3, 512 << 20),
    # The arenas of other threads unmap their heaps whatever the thresholds say.
    "arena_max": (-8, 1),
}

# For a process that is yet to start.
ALLOCATOR_ENVIRONMENT = {
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={n}" for name, (_, n) in _SETTINGS.items())
}


def keep_freed_memory() -> None:
    """For this process. Call it before starting threads."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in _SETTINGS.values():
            ctypes.CDLL(None).mallopt(parameter, value)
