Puppet::Functions.create_function(:wrapped_yaml) do
  def wrapped_yaml(options, context)
    parsed = context.cached_file_data(options['path']) { |text| Puppet::Util::Yaml.safe_load(text, [Symbol]) }
    call_function('yaml_data', options, context).merge('parsed' => parsed.keys)
  end
end
