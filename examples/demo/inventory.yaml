# Three "hosts" that are all this machine. Each gets its own folder under the scratch folder.
groups:
  - name: frontends
    targets:
      - {name: web1, vars: {port: 8081}}
      - {name: web2, vars: {port: 8082}}
      - {name: web3, vars: {port: 8083}}
config:
  transport: local
vars:
  scratch: /tmp/orch-demo
