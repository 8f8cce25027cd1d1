# Real Puppet as a warm server has it: one process, one environment, a catalog for each host.
#
#   unshare -n ruby puppet_catalogs.rb MANIFEST MODULEPATH HOSTS.json CATALOGS.json
#
# Prints the seconds that the hosts took, after a first compilation that is not counted.
require 'json'
require 'tmpdir'

manifest, modulepath, hosts, catalogs = ARGV.map { |path| File.expand_path(path) }
hosts = JSON.parse(File.read(hosts))
Encoding.default_external = Encoding::UTF_8
$LOAD_PATH.unshift File.expand_path('../../tests/language/oracle/fixedfacts', __dir__)
require 'facter'
Facter.data = hosts.first
require 'puppet'

def compile(environment, facts)
  name = facts['fqdn']
  trusted = Puppet::Context::TrustedInformation.new('local', name, {})
  Puppet.override(trusted_information: trusted) do
    node = Puppet::Node.new(name, environment: environment)
    node.fact_merge(Puppet::Node::Facts.new(name, facts))
    node.trusted_data = trusted.to_h
    node.add_server_facts('serverversion' => Puppet.version)
    Puppet::Parser::Compiler.compile(node)
  end
end

Dir.mktmpdir do |work|
  folders = %w[confdir codedir vardir logdir rundir publicdir ssldir vendormoduledir basemodulepath]
  Puppet.initialize_settings(folders.map { |name| "--#{name}=#{work}/#{name}" })
  Puppet.settings.initialize_app_defaults(Puppet::Settings.app_defaults_for_run_mode(Puppet.run_mode))
  $LOAD_PATH.concat(Dir["#{modulepath}/*/lib"])
  environment = Puppet::Node::Environment.create(:production, [modulepath], manifest)
  environments = Puppet::Environments::Static.new(environment)
  Puppet.override(environments: environments, current_environment: environment, rich_data: true) do
    compile(environment, Facter.to_hash)
    seconds = 0
    texts = hosts.map do |facts|
      began = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      catalog = compile(environment, facts)
      seconds += Process.clock_gettime(Process::CLOCK_MONOTONIC) - began
      catalog.filter(&:virtual?).to_json
    end
    File.write(catalogs, "[#{texts.join(',')}]")
    puts seconds
  end
end
