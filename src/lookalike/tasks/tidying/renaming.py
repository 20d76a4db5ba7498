"""A rename that never replaces a file. `os.rename` does on POSIX, and looking first leaves a gap."""

import ctypes
import errno
import os
import sys
from collections.abc import Callable
from functools import cache

_AT_FDCWD, _RENAME_NOREPLACE = -100, 1  # Linux
_RENAME_EXCL = 4  # macOS
_NO_SUCH_FLAG = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
_NO_HARD_LINKS = (*_NO_SUCH_FLAG, errno.EPERM, errno.EMLINK)


def rename_to_free_name(source: str, target: str) -> None:
    """Raises `FileExistsError` if the name is taken.

    Where the file system has no such rename, it takes two steps. After a kill between them, call `mend`.
    """
    for rename, unsupported in ((_rename_exclusively, _NO_SUCH_FLAG), (_link_and_unlink, _NO_HARD_LINKS)):
        try:
            return rename(source, target)
        except OSError as error:
            if error.errno not in unsupported:
                raise
    return _claim_and_replace(source, target)


def mend(source: str, target: str) -> None:
    """Take back the first of two steps. Only for a name that was free when the rename began."""
    old, new = os.lstat(source), os.lstat(target)
    is_second_name = old.st_ino and old.st_nlink > 1 and os.path.samestat(old, new)
    if is_second_name or (old.st_size and not new.st_size and os.path.isfile(target) and not os.path.islink(target)):
        os.unlink(target)


@cache
def _system_call() -> Callable[[bytes, bytes], int] | None:
    library = ctypes.CDLL(None, use_errno=True)
    if hasattr(library, "renameat2"):
        return lambda old, new: int(library.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE))
    if hasattr(library, "renamex_np"):
        return lambda old, new: int(library.renamex_np(old, new, _RENAME_EXCL))
    return None


def _rename_exclusively(source: str, target: str) -> None:
    if sys.platform == "win32":
        os.rename(source, target)
    elif (call := _system_call()) is None or call(os.fsencode(source), os.fsencode(target)):
        code = ctypes.get_errno() if call else errno.ENOSYS
        raise OSError(code, os.strerror(code), target)


def _link_and_unlink(source: str, target: str) -> None:
    """For NFS and the like."""
    os.link(source, target)
    try:
        os.unlink(source)
    except OSError:
        mend(source, target)
        raise


def _claim_and_replace(source: str, target: str) -> None:
    """For cards and shares without hard links: the name is claimed with an empty file, which is ours to replace."""
    os.close(os.open(target, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        os.replace(source, target)
    except OSError:
        mend(source, target)
        raise
