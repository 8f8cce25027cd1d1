version: 5
defaults: {datadir: data, data_hash: yaml_data}
hierarchy:
  - {name: Node, path: "nodes/%{trusted.certname}.yaml"}
  - {name: Unset, path: "%{facts.nothing}/common.yaml"}
  - {name: Roles, mapped_paths: [roles, role, "roles/%{role}.yaml"]}
  - {name: System, data_hash: json_data, paths: ["os/%{facts.os.name}-0.json", "os/%{facts.os.family}.json"]}
  - {name: Pieces, glob: "conf.d/**/*.{yaml,yml}"}
  - {name: Braces, globs: ["conf.e/*.{yml,yaml}"]}
  - {name: Common, path: common.yaml}
plan_hierarchy:
  - {name: Plans, path: plans.yaml}
