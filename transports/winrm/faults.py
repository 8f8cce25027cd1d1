"""What a WS-Management fault means, as an error that names the cause."""

import re
from xml.etree.ElementTree import Element

from transports.errors import AuthenticationError, ConnectionLostError, TransportError

_TIMED_OUT = {2150858793, 1460, 0x800705B4}  # The service's code, and its shell plugin's.
_BUSY = {170, 0x800700AA}
_KEY_DELETED = {1018, 0x800703FA}
_SHUTTING_DOWN = {995, 1115, 1726, 0x800703E3, 0x8007045B, 0x800706BE}
_NO_SUCH_SHELL = 2150858843
_ACCESS_DENIED = {5, 0x80070005}
_NO_SUCH_PROGRAM = {2, 3, 0x80070002, 0x80070003}
_PIPE_CLOSED = {109, 232, 0x8007006D, 0x800700E8}
_QUOTAS = {
    2150859173: "MaxShellsPerUser",
    2150859174: "MaxConcurrentOperationsPerUser",
    2150859179: "MaxConcurrentUsers",
    0x80070718: "MaxProcessesPerShell or MaxMemoryPerShellMB",
    0x8007000E: "MaxMemoryPerShellMB",
}
_MAX_REASON = 500


class FaultError(TransportError):
    """The host understood a request and refused it."""


class QuotaError(FaultError):
    issue_code = "QUOTA_EXCEEDED"


class AccessDeniedError(FaultError, AuthenticationError):
    pass


class TimedOutError(FaultError, ConnectionLostError):
    """The host stopped waiting. It may still carry the request out."""


class ShellGoneError(FaultError, ConnectionLostError):
    pass


class BusyError(FaultError):
    """The host is still carrying out an earlier request, and has not taken this one."""


class ProfileUnloadedError(FaultError):
    """Windows has unloaded the user's registry, as when another of their logons ends."""


class PipeClosedError(FaultError):
    pass


class TooLargeError(FaultError):
    pass


def read_fault(fault: Element) -> FaultError:
    numbers = [node.get("Code", "") for node in fault.iter("WSManFault")]
    numbers += [node.text or "" for node in fault.iter("error_Code")]
    codes = {int(text) & 0xFFFFFFFF for text in numbers if re.fullmatch(r"-?[0-9]{1,10}", text)}
    subcode = fault.findtext("Code/Subcode/Value", "").rpartition(":")[2].strip()
    reason = _reason(fault)
    quota = next((name for code, name in _QUOTAS.items() if code in codes), None)
    if quota or subcode == "QuotaLimit":
        name = f"The WinRM quota {quota}" if quota else "A WinRM quota"
        return QuotaError(f"{name} is used up on the host: {reason}")
    if codes & _TIMED_OUT or subcode == "TimedOut":
        return TimedOutError(f"WinRM timed out on the host: {reason}")
    if _NO_SUCH_SHELL in codes or subcode == "InvalidSelectors":
        return ShellGoneError(
            "The remote shell is gone: it timed out, or WinRM or the host was restarted"
        )
    if codes & _BUSY:
        return BusyError(f"The remote shell stays busy: {reason}")
    if codes & _KEY_DELETED:
        return ProfileUnloadedError(
            f"Windows keeps unloading the user's registry: {reason} Turn on the policy "
            "'Do not forcefully unload the users registry at user logoff'"
        )
    if codes & _SHUTTING_DOWN:
        return ShellGoneError(f"WinRM or the host is shutting down: {reason}")
    if codes & _ACCESS_DENIED or subcode == "AccessDenied":
        return AccessDeniedError(
            f"The user logged in but may not run commands over WinRM: {reason}"
        )
    if codes & _PIPE_CLOSED:
        return PipeClosedError(f"The process has closed its pipe: {reason}")
    if subcode == "EncodingLimit":
        return TooLargeError(f"The host's MaxEnvelopeSizekb is too small: {reason}")
    if codes & _NO_SUCH_PROGRAM:
        return FaultError(f"The host could not find the program: {reason}")
    return FaultError(f"WinRM fault{f' {max(codes)}' if codes else ''}: {reason}")


def _reason(fault: Element) -> str:
    for path in ("Reason/Text", "Detail/WSManFault/Message"):
        node = fault.find(path)
        text = "" if node is None else " ".join("".join(node.itertext()).split())
        if text:
            return "".join(filter(str.isprintable, text[:_MAX_REASON]))
    return "no reason was given"
