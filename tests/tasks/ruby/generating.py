"""Manifests whose `brood` generates resources, each with the log that Puppet's run leaves."""


def says(word, more=""):
    return f"command => '/bin/sh -c \"echo {word} >>/srv/t/log\"', {more}"


def declared(word, more=""):
    return f"exec {{ '{word}': {says(word, more)} }}\n"


def child(word, more=""):
    return f"[exec, '{word}', {{ {says(word, more)} }}]"


def brood(*children, title="b", way="early", more=""):
    return f"brood {{ '{title}': {way} => [{', '.join(children)}], {more} }}\n"


QUIET = "refreshonly => true, "
DONE = "creates => '/srv/t', "
CASES = {
    "require and before": (
        declared("last")
        + brood(child("own", "require => 'Exec[first]', before => 'Exec[last]'"))
        + declared("first"),
        "first own last",
    ),
    "only the one that changes notifies": (
        declared("told", QUIET)
        + declared("untold", QUIET)
        + brood(
            child("idle", DONE + "notify => 'Exec[untold]'"), child("own", "notify => 'Exec[told]'")
        ),
        "own told",
    ),
    "only the one whose source changes is refreshed": (
        brood(
            child("told", QUIET + "subscribe => 'Exec[busy]', notify => 'Exec[next]'"),
            child("untold", QUIET + "subscribe => 'Exec[idle]'"),
        )
        + declared("next", QUIET)
        + declared("busy")
        + declared("idle", DONE),
        "busy told next",
    ),
    "among siblings": (
        brood(
            child("third", QUIET + "subscribe => 'Exec[second]'"),
            child("second", "require => 'Exec[first]'"),
            child("first"),
        ),
        "first second third",
    ),
    "between families": (
        brood(child("second", "require => 'Exec[first]'"))
        + brood(child("third", QUIET + "subscribe => 'Exec[second]'"), title="c")
        + declared("first"),
        "first second third",
    ),
    "autorequire": (
        brood(child("own", "cwd => '/srv/t/d'")) + "file { '/srv/t/d': ensure => directory }",
        "own",
    ),
    "autonotify": (declared("told", QUIET) + brood("[entry, 'a=1', {tells => 'told'}]"), "told"),
    "classes": (
        f"class first {{ {declared('first')} }} class last {{ {declared('last', QUIET)} }}"
        + "include last "
        + brood(child("own", "require => 'Class[first]', notify => 'Class[last]'"))
        + "include first",
        "first own last",
    ),
    "refreshed with its class": (
        f"class own {{ {brood(child('own', QUIET))} }} include own "
        + declared("first", "notify => Class[own]"),
        "first own",
    ),
    "eval_generate has no relationships": (
        brood(child("own", "notify => 'Exec[untold]'"), way="late") + declared("untold", QUIET),
        "own",
    ),
}
