"""A script for Linux: `lock_down.py [WRITABLE...] -- COMMAND...` restricts itself, then becomes the command.

Landlock limits writes to the given paths, and a seccomp filter refuses to make sockets. With no path, the
script is inside bubblewrap, which has seen to files and the network but leaves Unix sockets open.
Neither needs a privilege or a package. Every trial starts this, so it imports little.
"""

import ctypes
import errno
import os
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF, IO_URING_SETUP = 444, 445, 446, 425
# For each processor: its id in a seccomp filter, and the numbers of `socket` and `truncate`.
PROCESSORS = {"x86_64": (0xC000003E, 41, 76), "aarch64": (0xC00000B7, 198, 45)}
AF_UNIX, AF_INET, AF_INET6, AF_NETLINK = 1, 2, 10, 16
SIGPIPE, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 13, 22, 38

# Landlock's rights, and the version of Landlock that brought each.
WRITE_FILE, MAKE_AND_REMOVE, MOVE, TRUNCATE, CONNECT_UNIX = 1 << 1, 0x1FF0, 1 << 13, 1 << 14, 1 << 16
SINCE = {WRITE_FILE: 1, MAKE_AND_REMOVE: 1, MOVE: 2, TRUNCATE: 3, CONNECT_UNIX: 9}
OWN_SIGNALS_AND_ABSTRACT_SOCKETS, SCOPES_SINCE = 0b11, 6

LOAD, JUMP_IF_EQUAL, RETURN, ALLOW, REFUSE = 0x20, 0x15, 0x06, 0x7FFF0000, 0x50000 | errno.EACCES
CALL_NUMBER, PROCESSOR, FIRST_ARGUMENT = 0, 4, 16  # offsets in what a filter is given

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: "int | bytes") -> int:
    words = (ctypes.c_long(item) if isinstance(item, int) else item for item in arguments)
    result: int = getattr(libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_version() -> int:
    try:
        return call("syscall", CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def limit_writes(writable: list[str], version: int) -> None:
    """No rule grants CONNECT_UNIX, so only the sockets that the command itself makes can be reached."""
    handled = sum(right for right, since in SINCE.items() if version >= since)
    scopes = OWN_SIGNALS_AND_ABSTRACT_SOCKETS if version >= SCOPES_SINCE else 0
    attributes = struct.pack("QQQ", handled, 0, scopes)
    ruleset = call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
    for path in filter(os.path.exists, writable):
        rights = handled & (~CONNECT_UNIX if os.path.isdir(path) else WRITE_FILE | TRUNCATE)
        call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0)
    call("syscall", RESTRICT_SELF, ruleset, 0)


def limit_calls(families: list[int], may_truncate: bool) -> None:
    """Allow sockets of these families only. io_uring could make others behind the filter's back."""
    processor, socket, truncate = PROCESSORS[os.uname().machine]
    allow, refuse = (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, REFUSE)
    # A jump names how many steps to skip if the loaded value is equal, and how many if it is not.
    steps = [(LOAD, 0, 0, PROCESSOR), (JUMP_IF_EQUAL, 1, 0, processor), refuse, (LOAD, 0, 0, CALL_NUMBER)]
    for number in [IO_URING_SETUP] if may_truncate else [IO_URING_SETUP, truncate]:
        steps += [(JUMP_IF_EQUAL, 0, 1, number), refuse]
    steps += [(JUMP_IF_EQUAL, 1, 0, socket), allow, (LOAD, 0, 0, FIRST_ARGUMENT)]
    for family in families:
        steps += [(JUMP_IF_EQUAL, 0, 1, family), allow]
    steps.append(refuse)
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    call("prctl", PR_SET_SECCOMP, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)


def main(arguments: list[str], version: int) -> None:
    split = arguments.index("--")
    writable, command = arguments[:split], arguments[split + 1 :]
    in_bubblewrap, tells_sockets_apart = not writable, version >= SINCE[CONNECT_UNIX]
    if not (in_bubblewrap or version):
        sys.exit("this kernel has no Landlock")
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if writable or tells_sockets_apart:
        limit_writes(writable or ["/"], version)
    families = [AF_NETLINK, AF_INET, AF_INET6] if in_bubblewrap else [AF_NETLINK]
    if tells_sockets_apart:
        families.append(AF_UNIX)
    limit_calls(families, may_truncate=in_bubblewrap or version >= SINCE[TRUNCATE])
    libc.signal(SIGPIPE, None)  # Python ignores it, and the command would inherit that
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:], landlock_version())
