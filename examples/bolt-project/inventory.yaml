groups:
  - name: web
    groups:
      - name: linux
        targets:
          - _plugin: terraform
            dir: infra
            resource_type: aws_instance.web
            target_mapping: {name: tags.Name, uri: private_ip}
        config:
          ssh:
            user: {_plugin: env_var, var: SHOP_SSH_USER, default: root}
            private-key: {_plugin: env_var, var: SHOP_SSH_KEY, optional: true}
        vars: {app_root: /opt/shop}

      - name: windows
        targets: {_plugin: yaml, filepath: hosts/windows.yaml}
        config:
          transport: winrm
          winrm:
            # Read only when a Windows host is selected.
            password: {_plugin: secret_file, name: winrm}
        vars: {app_root: 'C:/shop'}
