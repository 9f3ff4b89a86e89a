"""The seccomp filter: the few system calls by which a process could slip past its limits."""

import errno
import struct

# For each machine, its number in <linux/audit.h>. The tables below are in this order.
MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# These succeed and do nothing, so that all of a bot stays on one core and stops at one signal.
_IGNORED = {"sched_setaffinity": (203, 122), "setpgid": (109, 154), "setsid": (112, 157)}
# These seem not to exist. They hold memory that no process shows, or that outlives the sandbox.
_MISSING = {
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "io_uring_setup": (425, 425),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06  # instructions of classic BPF
_CALL_AT, _MACHINE_AT = 0, 4  # in struct seccomp_data
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_FIRST_X32_CALL = 0x40000000


def seccomp_filter(machine: str) -> bytes:
    """The program for bubblewrap's --seccomp. Calls of another word size have other numbers."""
    column, missing = list(MACHINES).index(machine), _FAIL_WITH | errno.ENOSYS
    program = [
        _instruction(_LOAD, _MACHINE_AT),
        _instruction(_IF_EQUAL, MACHINES[machine], skip_if_so=1),
        _instruction(_RETURN, missing),
        _instruction(_LOAD, _CALL_AT),
        _instruction(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_not=1),
        _instruction(_RETURN, missing),
    ]
    for calls, result in ((_IGNORED, _FAIL_WITH | 0), (_MISSING, missing)):
        for numbers in calls.values():
            program.append(_instruction(_IF_EQUAL, numbers[column], skip_if_not=1))
            program.append(_instruction(_RETURN, result))
    return b"".join([*program, _instruction(_RETURN, _ALLOW)])


def _instruction(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, value)
