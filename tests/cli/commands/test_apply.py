def test_json_is_bolts_report(orch, shared_host):
    orch.use(shared_host)
    code = """
    file { '/srv/new': content => String($facts['bolt']) }
    file { '/srv': ensure => directory }
    notify { 'greeting': message => 'hello' }
    exec { '/bin/false': } -> notify { 'never': }
    """
    (result,) = orch("apply", "-e", code, "-t", "web1", "--format", "json", code=1).json
    assert (result["action"], result["object"], result["status"]) == ("apply", None, "failure")
    value, report = result["value"], result["value"]["report"]
    assert value["_output"] == "changed: 2, failed: 1, unchanged: 1 skipped: 1, noop: 0"
    assert (value["_error"]["kind"], report["status"]) == ("bolt/resource-failure", "failed")
    assert ["total", "Total", 5] in report["metrics"]["resources"]["values"]
    statuses = report["resource_statuses"]
    assert not statuses["File[/srv]"]["changed"]
    assert statuses["Exec[/bin/false]"]["events"][-1]["status"] == "failure"
    assert ("hello", ["notice"]) in [(log["message"], log["tags"]) for log in report["logs"]]
    assert shared_host.read("/srv/new") == "true"

    edit = ("-e", "file { '/srv/new': content => 'edited' }", "--diff", "--noop")
    (result,) = orch("apply", *edit, "--rerun", "all", "--format", "json", code=0).json
    assert result["value"]["_output"].endswith("noop: 1")
    assert any("+edited" in log["message"] for log in result["value"]["report"]["logs"])

    again = ("--rerun", "success", "--format", "json")
    (result,) = orch("apply", "-e", "fail('no')", *again, code=1).json
    assert result["value"]["_error"]["kind"] == "bolt/apply-error"
