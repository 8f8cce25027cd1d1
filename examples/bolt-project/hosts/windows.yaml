- name: win1
  uri: win1.example.com
  config:
    winrm: {user: Administrator}
