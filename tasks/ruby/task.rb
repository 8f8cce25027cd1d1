# Runs before a task that orch has found a Ruby for. It loads neither Puppet nor Facter, which many
# tasks do without, and adjusts each if the task does.

module OrchTask
  SCRATCH = ENV.delete('ORCH_TASK_SCRATCH')
  # The folders of the modules that come with a portable runtime. Nil for the host's own Puppet.
  PORTABLE = ENV.delete('ORCH_TASK_PORTABLE')&.split(':')
  NAME_OF = Module.instance_method(:name) # A class may have redefined it.

  # Puppet makes its folders when it uses its settings. Only an agent that is set up keeps its own.
  module Folders
    %w[conf_dir code_dir var_dir public_dir run_dir log_dir ssl_dir].each do |name|
      define_method(name) do
        has_own = !PORTABLE && File.directory?(method(:conf_dir).super_method.call)
        has_own ? super() : File.join(SCRATCH, name)
      end
    end
  end

  # Facter asks for all its facts when it misses one, and uses HTTP only for clouds' metadata.
  module NoMetadata
    %w[get_request put_request].each { |name| define_method(name) { |*| +'' } }
  end

  TracePoint.new(:end) do |point|
    case NAME_OF.bind(point.self).call
    when 'Puppet::Util::UnixRunMode' then point.self.prepend(Folders)
    when 'Facter::Util::Resolvers::Http' then point.self.singleton_class.prepend(NoMetadata)
    end
  end.enable

  $LOAD_PATH << File.join(__dir__, 'shims')
  PORTABLE&.each { |folder| $LOAD_PATH.concat(Dir.glob('*/lib', base: folder).map { |lib| File.join(folder, lib) }) }
end
