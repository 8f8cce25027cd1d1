version: 5
hierarchy:
  - name: URIs
    lookup_key: store::keys
    uris: ["db://one/%{facts.os.family}", "db://two?site=%{site}"]
    options: {family: "%{facts.os.family}", nested: [{"%{facts.kernel}": 1}]}
  - {name: Nowhere, lookup_key: store::in_puppet}
  - {name: Dug, data_dig: store::dig}
  - {name: Files, data_hash: store::lines, paths: [absent.txt, lines.txt]}
  - {name: Wrapped, data_hash: wrapped_yaml, glob: "wrapped*.yaml"}
  - {name: Own, data_hash: environment::hash, uri: "own:thing"}
  - {name: Own Ruby, lookup_key: environment::keys}
  - {name: Common, data_hash: yaml_data, path: common.yaml}
