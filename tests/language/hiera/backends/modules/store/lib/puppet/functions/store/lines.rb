Puppet::Functions.create_function(:'store::lines') do
  def lines(options, context)
    context.cached_file_data(options['path']) { |text| text.lines(chomp: true).to_h { |line| line.split('=') } }
  end
end
