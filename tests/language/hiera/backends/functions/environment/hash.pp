function environment::hash(Hash $options, Puppet::LookupContext $context) {
  $data = { 'own' => shout($options['uri']), 'lookup_options' => { 'merged' => { 'merge' => 'unique' } } }
  $data
}
