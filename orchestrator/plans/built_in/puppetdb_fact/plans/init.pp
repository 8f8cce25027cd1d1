# @summary Adds to each target the facts that PuppetDB, or the store, has of it.
# @param targets The targets to look up.
plan puppetdb_fact(TargetSpec $targets) {
  $wanted = get_targets($targets)
  $certnames = $wanted.map |$target| { $target.vars['node_certname'].lest || { $target.name } }
  $found = puppetdb_fact($certnames)
  $wanted.each |$index, $target| { add_facts($target, $found[$certnames[$index]].lest || { {} }) }
  return $found
}
