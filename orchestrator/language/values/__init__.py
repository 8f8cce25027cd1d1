"""The values of the Puppet language, and how they compare.

undef, booleans, numbers, strings, arrays and hashes are None, bool, int, float, str, list and dict.
Values are never changed in place. Python differs from Puppet in two ways that matter:
`True == 1 == 1.0`, so compare with `equals` or `identical` rather than `==`; and not everything
can be a key, so every key that may not be a string goes through `hash_key`.
"""

from orchestrator.language.values.comparing import (
    Matched,
    case_matches,
    compare,
    equals,
    is_in,
    matches,
    relate,
)
from orchestrator.language.values.kinds import (
    DEFAULT,
    MAX_INTEGER,
    MIN_INTEGER,
    Binary,
    Default,
    Deferred,
    Match,
    ObjectValue,
    Ordered,
    PuppetError,
    Regexp,
    Sensitive,
    Type,
    ValueIterator,
    ValueSet,
    fingerprint,
    flatten,
    hash_key,
    identical,
    is_integer,
    is_number,
    is_true,
)
from orchestrator.language.values.marks import ByteString

__all__ = [
    "DEFAULT",
    "MAX_INTEGER",
    "MIN_INTEGER",
    "Binary",
    "ByteString",
    "Default",
    "Deferred",
    "Match",
    "Matched",
    "ObjectValue",
    "Ordered",
    "PuppetError",
    "Regexp",
    "Sensitive",
    "Type",
    "ValueIterator",
    "ValueSet",
    "case_matches",
    "compare",
    "equals",
    "fingerprint",
    "flatten",
    "hash_key",
    "identical",
    "is_in",
    "is_integer",
    "is_number",
    "is_true",
    "matches",
    "relate",
]
