function store::defaults(Hash $options, Puppet::LookupContext $context) {
  $data = { 'store::port' => 80, 'store::module' => $context.module_name, 'unqualified' => 1 }
  $data
}
