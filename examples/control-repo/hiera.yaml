version: 5
hierarchy:
  - name: Node
    path: nodes/%{trusted.certname}.yaml
  - name: Common
    path: common.yaml
