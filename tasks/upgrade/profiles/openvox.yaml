# OpenVox, the community's build of Puppet. It takes the place of puppet-agent.
format: 1
name: openvox
family: puppet
major: '8'

linux:
  package: openvox-agent
  # Older distributions call theirs `puppet`.
  replaces: [puppet-agent, puppet]
  servers: [puppetserver, puppetdb, pe-puppetserver, pe-puppetdb, openvox-server, openvoxdb,
            puppet-master, puppet-master-passenger, puppet-server]
  services: [puppet, pxp-agent]
  preserve: [/etc/puppetlabs/puppet/puppet.conf, /etc/puppetlabs/puppet/ssl]
  version_command: /opt/puppetlabs/bin/puppet --version
  # The FIPS build's script writes this file, and rpm then removes it with the ordinary build.
  post_install: |
    ssl=/opt/puppetlabs/puppet/ssl
    if [ -f $ssl/openssl-fips.cnf ] && [ ! -e $ssl/openssl.cnf ]; then
      install -m 644 $ssl/openssl-fips.cnf $ssl/openssl.cnf
    fi
  platforms:
    - when: {fips: 'true', os: el, release: '[89]', arch: x86_64}
      os: redhatfips
  repository_id: openvox{major}
  rpm:
    url: https://yum.voxpupuli.org/openvox{major}/{os}/{release}/$basearch
    keys:
      - source: https://yum.voxpupuli.org/GPG-KEY-openvox.pub
        fingerprint: &fingerprint 0E26429987002418F9513F2A5FB999C2D62FF3D9
  apt:
    url: https://apt.voxpupuli.org
    suite: '{os}{release}'
    component: openvox{major}
    keys:
      - source: https://apt.voxpupuli.org/openvox-keyring.gpg
        fingerprint: *fingerprint
  retire:
    keep: [puppet-tools]
    ids: [puppet, 'puppet[0-9]*', pc_repo, puppet_enterprise, 'puppetlabs-*', 'openvox[0-9]*']
    files: [puppet, puppet-release, 'puppet[0-9]*', pc_repo, puppet_enterprise, 'puppetlabs-*',
            'openvox[0-9]*']
    urls:
      - '*://yum.puppet.com/puppet[0-9/]*'
      - '*://yum.puppetlabs.com/puppet[0-9/]*'
      - '*://apt.puppet.com*'
      - '*://apt.puppetlabs.com*'
      - '*-puppetcore.puppet.com*'
      - '*://yum.voxpupuli.org/openvox*'
      - '*://apt.voxpupuli.org*'

# No signer is known for these MSIs, so a download needs --sha256 or --signer.
windows:
  url: https://downloads.voxpupuli.org/windows/openvox{major}/openvox-agent-{version}-x64.msi
  display_name: OpenVox Agent*
  replaces: [Puppet Agent*]
  upgrade_code: 2AD3D11C-61B3-4710-B106-B4FDEC5FA358
  services: [puppet, pxp-agent]
  preserve: ['%ProgramData%\PuppetLabs\puppet\etc\puppet.conf']
