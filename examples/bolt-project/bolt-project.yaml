name: shop

plugins:
  secret_file:
    folder: {_plugin: env_var, var: SHOP_SECRETS, default: secrets}

# What `task show` and `plan show` list.
tasks: ['webapp::*']
plans: ['webapp::*', 'shop::*']
