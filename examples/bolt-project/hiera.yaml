version: 5
defaults: {datadir: data, data_hash: yaml_data}
hierarchy:
  - {name: Per system, path: 'os/%{facts.os.family}.yaml'}
  - {name: Common, path: common.yaml}
plan_hierarchy:
  - {name: Plans, path: plans.yaml}
