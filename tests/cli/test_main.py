import pytest


def test_help_loads_nothing_heavy_and_shows_whole_flags(orch):
    done = orch("command", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"}, code=0)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"asyncssh", "winrm", "trio", "yaml", "rich"}
    assert "--accept-new-host-keys" in done.stdout.partition("Connection")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("comand", "Did you mean 'command'?"),
        ("task package password=hunter2", "orch task run package ..."),
        ("plan -t localhost app::deploy", "orch plan run NAME ..."),
        ("plan rnu app::deploy", "Did you mean 'run'?"),
        ("script ./rotate.sh", "orch script run ./rotate.sh ..."),
        ("file app.conf /etc", "orch file upload app.conf ..."),
        ("command true", "no targets were given"),
        ("command run -t localhost", "no command was given"),
        ("command true -t localhost --timeout nan", "above 0"),
        ("command true -t localhost --concurrency 0", "above 0"),
        ("command true -t localhost --env-var hunter2", "number 1 is not NAME=VALUE"),
        ("command true -t localhost -p hunter2 --password-prompt", "exclude each other"),
        ("command true -t localhost --password-prompt", "got no password"),
        ("command @missing -t localhost", "missing: cannot read it"),
        ("command - -t localhost", "the command is empty"),
        ("command - -t -", "cannot both come from stdin"),
    ],
)
def test_wrong_usage_exits_2_with_a_message(orch, arguments, message):
    done = orch(*arguments.split(), "--format", "json", code=2)
    assert message in done.stderr
    assert "hunter2" not in done.stderr
    assert done.stdout == ""


def test_wrong_usage_exits_1_where_2_would_mean_changes(orch):
    assert "No such" in orch("run", "--nope", "--detailed-exitcodes", code=1).stderr
