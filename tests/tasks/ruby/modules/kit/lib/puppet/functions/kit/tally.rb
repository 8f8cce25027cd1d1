Puppet::Functions.create_function(:'kit::tally') do
  def tally(path)
    File.write(path, '.', mode: 'a')
  end
end
