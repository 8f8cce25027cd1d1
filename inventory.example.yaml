# An inventory in Bolt's version 2 format. Copy it to inventory.yaml in your project, or try it:
#
#   orch inventory show -i inventory.example.yaml -t 'web*,&production' --detail
#
# docs/inventory.md has the reference.
version: 2

# Keys that start with x- are yours. This one holds an anchor for the groups below.
x-linux-login: &linux-login
  user: deploy
  private-key: ~/.ssh/id_ed25519
  run-as: root

# The file is itself the group `all`, so this reaches every target, ad-hoc ones too.
config:
  ssh:
    connect-timeout: 15
vars:
  ntp_server: ntp.example.com

groups:
  - name: linux
    config:
      transport: ssh
      ssh: *linux-login
    groups:
      - name: webservers
        facts:
          role: web
        vars:
          nginx_version: '1.20' # Without quotes, this would be the number 1.2.
        targets:
          # A plain string is both the target's name and its address.
          - web01.example.com
          - web02.example.com
          - web03.example.com
          # A map keeps the two apart. IPv6 addresses go in brackets.
          - name: web-canary
            uri: ssh://[2001:db8::10]:2222
            alias: canary
            vars:
              nginx_version: '1.26' # A target's own data beats its groups'.

      - name: databases
        facts:
          role: database
        config:
          ssh:
            proxyjump: jump@bastion.example.com
        targets:
          - name: db01
            uri: 192.0.2.21
            alias: [primary]
          - name: db02
            uri: 192.0.2.22

  - name: runners
    config:
      ssh:
        <<: *linux-login
        user: ci
        # These are rebuilt often: record a new host's key, and still refuse a changed one.
        host-key-check: accept-new
    targets:
      - runner01.example.com
      - runner02.example.com

  - name: windows
    config:
      transport: winrm
      winrm:
        # Give the password with --password-prompt, so that it stays out of this file.
        user: 'EXAMPLE\deploy'
        cacert: certs/example-ca.pem # Relative to the project.
    targets:
      - name: iis01
        uri: iis01.example.com
      - name: sql01
        uri: winrm://sql01.example.com:5986

  # A target can be in any number of groups, by its name or an alias. Where two groups set the
  # same thing, a child beats its parent, and an earlier group beats a later one.
  - name: production
    vars:
      stage: production
    targets: [web01.example.com, web02.example.com, web03.example.com, db01, db02, iis01, sql01]

  - name: staging
    vars:
      stage: staging
    targets: [canary, runner01.example.com, runner02.example.com]
