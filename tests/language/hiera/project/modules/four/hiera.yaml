version: 4
datadir: values
hierarchy:
  - {name: Family, backend: json, path: "%{facts.os.family}"}
  - {name: Several, backend: yaml, datadir: more, paths: [absent, named.yaml]}
  - {name: common, backend: yaml}
