"""The resource types that compile whether or not orch can apply them."""

import re

from orchestrator.language.compiled import TypeSignature

RELATIONSHIPS = ("before", "notify", "require", "subscribe")
# These pass from a container to what it holds.
INHERITED_METAPARAMETERS = ("alias", "audit", "loglevel", "noop", "schedule", "stage", "tag")
METAPARAMETERS = frozenset(RELATIONSHIPS + INHERITED_METAPARAMETERS)


def _core(name: str, namevars: str, others: str = "", *, unique: bool = True) -> TypeSignature:
    keys = tuple(namevars.split())
    return TypeSignature(name, frozenset([*keys, *others.split()]), keys, unique)


CORE_TYPES = {
    signature.name: signature
    for signature in [
        _core(
            "exec",
            "command",
            """creates cwd environment group logoutput onlyif path provider refresh refreshonly
            returns timeout tries try_sleep umask unless user""",
            unique=False,
        ),
        _core(
            "file",
            "path",
            """backup checksum checksum_value content ctime ensure force group ignore links
            max_files mode mtime owner provider purge recurse recurselimit replace
            selinux_ignore_defaults selrange selrole seltype seluser show_diff source
            source_permissions sourceselect staging_location target type validate_cmd
            validate_replacement""",
        ),
        _core("filebucket", "name", "path port server"),
        _core(
            "group",
            "name",
            """allowdupe attribute_membership attributes auth_membership ensure forcelocal gid
            ia_load_module members provider system""",
        ),
        _core("notify", "name", "message withpath"),
        _core(
            "package",
            "name provider command",
            """adminfile allow_virtual allowcdrom category configfiles description enable_only
            ensure flavor install_only install_options instance mark package_settings platform
            reinstall_on_refresh responsefile root source status uninstall_options vendor""",
        ),
        _core("resources", "name", "purge unless_system_user unless_uid"),
        _core("schedule", "name", "period periodmatch range repeat weekday"),
        _core(
            "service",
            "name",
            """binary control enable ensure flags hasrestart hasstatus logonaccount logonpassword
            manifest path pattern provider restart start status stop timeout""",
        ),
        _core("stage", "name"),
        _core(
            "tidy", "path", "age backup matches max_files recurse rmdirs size type", unique=False
        ),
        _core(
            "user",
            "name",
            """allowdupe attribute_membership attributes auth_membership auths comment ensure
            expiry forcelocal gid groups home ia_load_module iterations key_membership keys
            loginclass managehome membership password password_max_age password_min_age
            password_warn_days profile_membership profiles project provider purge_ssh_keys
            role_membership roles salt shell system uid""",
        ),
    ]
}

# Puppet's packages bring these as modules, so code uses them without having those on its path.
VENDORED_TYPES = {
    signature.name: signature
    for signature in [
        _core(
            "augeas",
            "name",
            """changes context force incl lens load_path onlyif provider returns root show_diff
            type_check""",
        ),
        _core(
            "k5login", "path", "ensure mode principals provider selrange selrole seltype seluser"
        ),
        _core(
            "scheduled_task",
            "name",
            """arguments command compatibility description enabled ensure password provider trigger
            user working_dir""",
        ),
        _core("selboolean", "name", "persistent provider value"),
        _core("selmodule", "name", "ensure provider selmoduledir selmodulepath syncversion"),
        _core(
            "zfs",
            "name",
            """aclinherit aclmode acltype atime canmount checksum compression copies dedup
            defaultuserquota devices ensure exec logbias mountpoint nbmand overlay primarycache
            provider quota readonly recordsize refquota refreservation relatime reservation
            secondarycache setuid shareiscsi sharenfs sharesmb snapdir sync version volsize vscan
            xattr zoned""",
        ),
        _core(
            "zone",
            "name",
            """autoboot clone create_args dataset ensure id inherit install_args ip iptype path pool
            provider realhostname shares sysidcfg""",
        ),
        _core(
            "zpool",
            "pool",
            """ashift autoexpand cache disk ensure failmode log mirror provider raid_parity raidz
            spare""",
        ),
    ]
}

_RUBY_ATTRIBUTE = re.compile(r"^\s*new(?:param|property)[( ]\s*:(\w+)", re.MULTILINE)
_RUBY_NAMEVAR = re.compile(r"^\s*isnamevar\b|namevar(?::|\s*=>)\s*:?true", re.MULTILINE)


def declared_attributes(source: str) -> set[str]:
    return set(re.findall(r"""\bnew(?:param|property)[( ]\s*[:'"]+(\w+)""", source))


def ruby_signature(name: str, source: str) -> TypeSignature:
    """What can be told of a module's Ruby type without running it.

    Ruby may add attributes in any way, so none are listed, which means that none are checked.
    """
    pieces = _RUBY_ATTRIBUTE.split(source)
    namevars = tuple(
        attribute
        for attribute, body in zip(pieces[1::2], pieces[2::2], strict=True)
        if attribute == "name" or _RUBY_NAMEVAR.search(body)
    )
    unique = len(namevars) == 1 and "title_patterns" not in source and "isomorphic" not in source
    return TypeSignature(name, frozenset(), namevars or ("name",), unique)
