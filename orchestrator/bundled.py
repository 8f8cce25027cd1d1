"""The modules that come with Bolt, which its projects use without naming them."""

import re
from collections.abc import Container

# Of `facts`, `package`, `service` and `reboot`, orch has only the commonly used tasks and plans.
_WITH_TASKS = (
    "aws_inventory azure_inventory facts gcloud_inventory http_request package puppet_agent"
    " puppet_conf reboot ruby_plugin_helper secure_env_vars service stdlib terraform"
)
_WITH_CODE = "puppet_agent stdlib terraform"
_PART_OF_BOLT = ("puppet_connect",)
_RESOURCE_TYPES = {
    "augeas_core": "augeas",
    "cron_core": "cron",
    "host_core": "host",
    "mount_core": "mount",
    "reboot": "reboot",
    "scheduled_task": "scheduled_task",
    "selinux_core": "selboolean selmodule",
    "sshkeys_core": "ssh_authorized_key sshkey",
    "stdlib": "anchor file_line",
    "yumrepo_core": "yumrepo",
    "zfs_core": "zfs zpool",
    "zone_core": "zone",
}
# Those whose names do not begin with their module's.
_FUNCTIONS = {
    "stdlib": "any2bool batch_escape bool2num convert_base deprecation dos2unix fact"
    " fqdn_rand_string fqdn_rotate fqdn_uuid glob has_interface_with has_ip_address"
    " has_ip_network load_module_metadata loadjson loadyaml nested_values parsehocon parsejson"
    " parsepson parseyaml powershell_escape pry pw_hash seeded_rand seeded_rand_string"
    " shell_escape shell_join shell_split shuffle str2saltedpbkdf2 str2saltedsha512 time"
    " to_bytes to_python to_ruby to_toml type_of unix2dos uriescape validate_augeas"
    " validate_cmd validate_domain_name validate_email_address validate_legacy"
    " validate_x509_rsa_key_pair"
}


def how_to_add(what: str, name: str, installed: Container[str]) -> str | None:
    """Advice on something that is missing, if a module of Bolt's has it.

    `what` is task, plan, module, class, type, resource type or function.
    """
    name = name.lower().removeprefix("::")
    module, qualified, _ = name.partition("::")
    if what in ("task", "plan", "module"):
        if module in _PART_OF_BOLT and module not in installed:
            return f"Bolt comes with the module {module}, and orch does not."
        known = module in _WITH_TASKS.split()
    elif qualified or what == "class":
        known = module in _WITH_CODE.split()
    else:
        table = _FUNCTIONS if what == "function" else _RESOURCE_TYPES
        module = next((owner for owner, names in table.items() if name in names.split()), "")
        known = bool(module)
    if not known or module in installed:
        return None
    return (
        f"It needs the module puppetlabs/{module}, which Bolt bundles and orch does not. Add that "
        "to 'modules' in bolt-project.yaml, or to the Puppetfile, and run 'orch module install'."
    )


def with_advice_on_type(message: str, installed: Container[str]) -> str:
    """For a target's complaint, since only it can tell whether its own Puppet has a type."""
    found = re.search(r"nor a module has the type '(\w+)'", message)
    advice = found and how_to_add("resource type", found[1], installed)
    return f"{message}\n{advice}" if advice else message
