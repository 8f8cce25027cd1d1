version: 5
hierarchy:
  - {name: Keys, lookup_key: store::keys}
default_hierarchy:
  - {name: Defaults, data_hash: store::defaults}
