"""Whether iptables' rules would turn away a new SSH connection like this one.

Three packets must pass: the first that comes in, the answer, and one that comes in later.

A rule that cannot be judged may match or not. Only if every such reading ends in a refusal is the
connection said to be turned away.
"""

import ipaddress
import shlex
from typing import Dict, Iterator, List, NamedTuple, Optional, Set, Tuple

Options = List[Tuple[str, bool, List[str]]]  # each option, whether it is negated, and its values

_REFUSING = ("DROP", "REJECT")
_PASSING_ON = ("", "LOG", "NFLOG", "ULOG", "MARK", "CONNMARK", "TCPMSS", "AUDIT")
_NO_CONDITION = ("-m", "-j", "-g", "--comment", "--reject-with", "--log-prefix", "--log-level")
_DEEPEST = 20
_LOWEST_CLIENT_PORT = 1024


class Connection(NamedTuple):
    client: str
    server: str
    port: int


class _Packet(NamedTuple):
    chain: str
    state: str
    source: str
    destination: str
    port_options: Tuple[str, ...]  # those that name the server's port; the client's may be any


class PacketFilter:
    def __init__(self, saved: str, connection: Connection) -> None:
        """`saved` is what `iptables-save -t filter` prints."""
        self._connection = connection
        self._policies: Dict[str, str] = {}
        self._chains: Dict[str, List[Options]] = {}
        for line in saved.splitlines():
            if line.startswith(":"):
                name, self._policies[name] = line[1:].split()[:2]
            elif line.startswith("-A "):
                _, name, *words = _words(line)
                self._chains.setdefault(name, []).append(_options(words))

    def turns_away(self) -> bool:
        client, server, _ = self._connection
        first = _Packet("INPUT", "NEW", client, server, ("--dport", "--dports"))
        answer = _Packet("OUTPUT", "ESTABLISHED", server, client, ("--sport", "--sports"))
        return any(map(self._refuses, (first, answer, first._replace(state="ESTABLISHED"))))

    def _refuses(self, packet: _Packet) -> bool:
        policy = self._policies.get(packet.chain, "ACCEPT")
        ends = {policy if end == "RETURN" else end for end in self._ends(packet, packet.chain, 0)}
        return ends <= set(_REFUSING)

    def _ends(self, packet: _Packet, chain: str, depth: int) -> Set[str]:
        """All the ways in which the packet may leave a chain."""
        ends: Set[str] = set()
        for rule in self._chains.get(chain, ()):
            verdicts = list(self._conditions(packet, rule))
            jumps = [(name, values[0]) for name, _, values in rule if name in ("-j", "-g")]
            how, target = jumps[0] if jumps else ("-j", "")
            if False in verdicts or target in _PASSING_ON:
                continue
            is_chain = target in self._policies and depth < _DEEPEST
            reached = self._ends(packet, target, depth + 1) if is_chain else {target}
            comes_back = is_chain and how == "-j" and "RETURN" in reached
            ends |= reached - {"RETURN"} if comes_back else reached
            if None not in verdicts and not comes_back:
                return ends
        return ends | {"RETURN"}

    def _conditions(self, packet: _Packet, rule: Options) -> Iterator[Optional[bool]]:
        for name, is_negated, values in rule:
            if name not in _NO_CONDITION:
                verdict = self._matches(packet, name, values[0].split(",")) if values else None
                yield None if verdict is None else verdict != is_negated

    def _matches(self, packet: _Packet, option: str, items: List[str]) -> Optional[bool]:
        connection = self._connection
        if option == "-p":
            return items[0] in ("tcp", "all", "6")
        if option in ("--dport", "--dports", "--sport", "--sports"):
            spans = [(int(item.split(":")[0]), int(item.split(":")[-1])) for item in items]
            if option in packet.port_options:
                return any(low <= connection.port <= high for low, high in spans)
            return None if any(high >= _LOWEST_CLIENT_PORT for _, high in spans) else False
        if option in ("-s", "-d"):
            address = ipaddress.ip_address(packet.source if option == "-s" else packet.destination)
            return any(address in ipaddress.ip_network(item, strict=False) for item in items)
        if option in ("--state", "--ctstate"):
            is_unknown = bool({"UNTRACKED", "DNAT", "SNAT"}.intersection(items))
            return packet.state in items or (None if is_unknown else False)
        if option in ("-i", "-o"):
            is_local = connection.client == connection.server
            is_local = is_local or ipaddress.ip_address(connection.client).is_loopback
            return (items[0] == "lo") == is_local if is_local or items[0] == "lo" else None
        return None


def _words(line: str) -> List[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.quotes = True, "", '"'
    return list(lexer)


def _options(words: List[str]) -> Options:
    options: Options = []
    is_negated = False
    for word in words:
        is_text = bool(options) and options[-1][0] in _NO_CONDITION and not options[-1][2]
        if word == "!" and not is_text:
            is_negated = True
        elif word.startswith("-") and not is_text:
            options.append((word, is_negated, []))
            is_negated = False
        elif options:
            options[-1][2].append(word)
    return options
