# The one file that orch needs beyond what a Puppet server does.
targets:
  - uri: web1
    vars: {node_certname: web1.example.test}
config:
  ssh: {run-as: root}
