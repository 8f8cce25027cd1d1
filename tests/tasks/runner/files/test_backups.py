import hashlib
import json

FOLDER = "/var/lib/orch/backups/v1"


def test_replaced_content_can_be_found_and_stays_within_the_limit(runs):
    host, contents = runs.host, [bytes([number]) * 400_000 for number in range(4)]
    for number, content in enumerate(contents):
        host.write(f"/tmp/b{number}", content, 0o640)
    host.write("/tmp/b4", b"x" * 2_000_000)

    report = runs("5.each |$n| { file { \"/tmp/b${n}\": content => '' } }", "--backup-limit", "1")

    digests = [hashlib.sha256(content).hexdigest() for content in contents]
    assert set(host.output(f"ls {FOLDER}").split()) == {"index", *digests[2:]}
    entry = json.loads(host.output(f"grep -F /tmp/b3 {FOLDER}/index"))
    assert (entry["sha256"], entry["mode"]) == (digests[3], "0640")
    assert host.path(f"{FOLDER}/{digests[3]}").read_bytes() == contents[3]
    assert host.output(f"stat -c %a /var/lib/orch {FOLDER}/{digests[3]}").split() == ["700", "600"]
    assert "/tmp/b4 is larger than the backup limit" in report.outcome.stderr
