function store::in_puppet(String $key, Hash $options, Puppet::LookupContext $context) {
  $context.explain || { "asked for ${key}" }
  case $key {
    'pp_context': { ["${$context.environment_name}", $context.module_name, $options] }
    'pp_text': { $context.interpolate(['%{facts.kernel}', "%{alias('tree')}"]) }
    'pp_cache': {
      $before = $context.cache_has_key('a')
      $context.cache_all({ 'a' => 1, 2 => 'b' })
      [$before, $context.cache('c', [3]), $context.cached_value(2), $context.cached_value('d'), $context.cached_entries.map |$e| { $e }]
    }
    'pp_shared': { [store::remember($context), $context.cached_value('from_ruby')] }
    'pp_file': { $context.cached_file_data("${module_directory('store')}/manifests/init.pp") |$text| { $text.length } }
    'pp_nested': { lookup('plain') }
    'pp_loop': { lookup('pp_loop') }
    'pp_fail': { fail('on purpose') }
    default: { $context.not_found }
  }
}
