format: 1
name: gitlab-runner

linux:
  package: gitlab-runner
  companions: [gitlab-runner-helper-images]
  replaces: [gitlab-ci-multi-runner]
  services: [gitlab-runner]
  preserve: [/etc/gitlab-runner/config.toml]
  version_command: gitlab-runner --version
  # TERM would abort the jobs in progress.
  drain_signal: QUIT
  post_install: |
    if [ -x /usr/share/gitlab-runner/post-install ]; then /usr/share/gitlab-runner/post-install; fi
  environment:
    # Otherwise the package prunes Docker's unused containers and images.
    NO_DOCKER_PRUNE: '1'
  # GitLab has a repository for each service pack.
  platforms:
    - when: {id: 'opensuse*'}
      os: opensuse
      release: '{full_release}'
    - when: {os: sles}
      release: '{full_release}'
  repository_id: runner_gitlab-runner
  rpm:
    url: https://packages.gitlab.com/runner/gitlab-runner/{os}/{release}/$basearch
    signed_metadata: true
    keys:
      - &metadata_key
        source: https://packages.gitlab.com/gpgkey/gpg.key
        fingerprint: F6403F6544A38863DAA0B6E03F01618A51312F3F
      - source: https://packages.gitlab.com/gpgkey/runner/49F16C5CC3A0F81F.pub.gpg
        fingerprint: 931DA69CFA3AFEBBC97DAA8C6C57C29C6BA75A4E
  apt:
    url: https://packages.gitlab.com/runner/gitlab-runner/{os}/
    suite: '{codename}'
    component: main
    keys: [*metadata_key]
  retire:
    ids: &old ['runner_gitlab-*', 'runner_unstable*', 'gitlab-runner*', 'gitlab-ci-multi-runner*']
    files: *old
    urls: ['*://packages.gitlab.com/runner/*']

windows:
  installer: executable
  url: https://s3.dualstack.us-east-1.amazonaws.com/gitlab-runner-downloads/v{version}/binaries/gitlab-runner-windows-{goarch}.exe
  latest_url: https://s3.dualstack.us-east-1.amazonaws.com/gitlab-runner-downloads/latest/binaries/gitlab-runner-windows-{goarch}.exe
  signer: GitLab
  services: [gitlab-runner]
