# NOT YET RUN: this has passed actionlint, and nothing more. See "A real Windows machine" in
# docs/lab.md.
#
# The controller needs Linux, so it runs in WSL 2 and takes the Windows around it for its target.
# The tests undo nothing, so each suite gets a machine of its own.
name: Windows (not yet run)

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  windows:
    name: ${{ matrix.suite }}
    runs-on: windows-2025
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # Left out: test_way_in.py and test_reboot.py, which would stop WinRM or the machine, and
        # test_ruby.py, which needs a Puppet.
        suite:
          - doctor
          - tests/transports/test_contract.py -k winrm
          - tests/transports/powershell
          - tests/tasks/test_engine_vectors.py -k powershell
          - tests/acceptance/test_tasks.py -k test_windows
          - tests/tasks/windows/test_accounts.py -k calls
          - tests/tasks/windows/test_boot_time.py
          - tests/tasks/windows/test_edits.py
          - tests/tasks/windows/test_environment.py
          - tests/tasks/windows/test_exec.py
          - tests/tasks/windows/test_external_facts.py
          - tests/tasks/windows/test_faults.py
          - tests/tasks/windows/test_file.py
          - tests/tasks/windows/test_losses.py
          - tests/tasks/windows/test_package_and_service.py
          - tests/tasks/windows/test_quoting.py
          - tests/tasks/windows/test_registry.py
          - tests/tasks/windows/test_service_logon.py
          - tests/tasks/windows/test_tidy.py
    env:
      SUITE: ${{ matrix.suite }}
      # What WSL is given. CI is not, so a test that needs Wine skips.
      WSLENV: SUITE:TEST_PASSWORD
    steps:
      - name: Keep Unix line ends
        run: git config --global core.autocrlf false

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: Vampire/setup-wsl@v6
        with:
          distribution: Ubuntu-24.04
          wsl-version: 2
          additional-packages: >-
            gcc-mingw-w64-x86-64-win32 git iproute2 make msitools openssh-server python3-venv
            sudo wixl

      - name: Let an administrator in by WinRM
        shell: powershell
        run: ./.ci/windows-target.ps1

      - name: Install orch
        shell: wsl-bash {0}
        run: |
          cp -r . /root/orch
          make -C /root/orch .venv/installed-dev

      - name: Run the suite
        if: matrix.suite != 'doctor'
        shell: wsl-bash {0}
        run: |
          windows=$(ip route show default | cut -d' ' -f3)
          export ORCH_TEST_WINDOWS="winrm://orchtest:$TEST_PASSWORD@$windows?ssl=false"
          read -ra words <<<"$SUITE"
          cd /root/orch
          .venv/bin/pytest -ra "${words[@]}"

      - name: Let them in by SSH too
        if: matrix.suite == 'doctor'
        shell: powershell
        run: |
          if (-not (Get-Service sshd -ErrorAction SilentlyContinue)) {
              Add-WindowsCapability -Online -Name OpenSSH.Server~~~~0.0.1.0
          }
          Start-Service sshd

      - name: Run orch doctor by WinRM and SSH, as the login and as SYSTEM
        if: matrix.suite == 'doctor'
        shell: wsl-bash {0}
        run: |
          windows=$(ip route show default | cut -d' ' -f3)
          mkdir /root/project
          cd /root/project
          cat >inventory.yaml <<END
          targets:
            - {name: by-winrm, uri: 'winrm://$windows'}
            - {name: by-ssh, uri: 'ssh://$windows'}
          config:
            winrm: {user: orchtest, password: '$TEST_PASSWORD', ssl: false}
            ssh: {user: orchtest, password: '$TEST_PASSWORD', login-shell: powershell, host-key-check: false}
          END
          status=0
          /root/orch/.venv/bin/orch doctor -t all --format json || status=1
          /root/orch/.venv/bin/orch doctor -t all --format json --run-as SYSTEM || status=1
          exit $status
