require 'fileutils'
require 'tmpdir'

module Orch
  # Puppet's settings and environment. All its folders are orch's own, and it reads no puppet.conf.
  module Setup
    class << self
      # May be called again with more modules.
      def configure(request)
        scratch = Dir.mktmpdir(nil, request['scratch'])
        start(scratch, request) unless @started
        @started = true
        request['without_links'] ? copy_modules_with_files(scratch, request) : link_modules(scratch, request)
        in_place = request['without_links'] ? request['modules'].values.map { |folder| File.dirname(folder) } : []
        modulepath = [File.join(scratch, 'modules'), *in_place, *request['vendored']]
        environment = Puppet::Node::Environment.create(:production, modulepath)
        environment.modules.each do |each|
          library = each.plugin_directory
          $LOAD_PATH << library if File.directory?(library) && !$LOAD_PATH.include?(library)
        end
        Puppet.push_context(environments: Puppet::Environments::Static.new(environment), current_environment: environment,
                            rich_data: true, loaders: proc { Puppet::Pops::Loaders.new(environment, true) })
        Facts.reload
      end

      # A fact's value, with Puppet's usual folders for those that are gone when the run ends.
      def without_scratch(value)
        case value
        when Hash then value.transform_values { |item| without_scratch(item) }
        when Array then value.map { |item| without_scratch(item) }
        when String then @usual.reduce(Plain.text(value)) { |text, (own, usual)| text.gsub(own) { usual } }
        else value
        end
      end

      private

      def usual_folders
        mode = Puppet.run_mode
        { confdir: mode.conf_dir, codedir: mode.code_dir, logdir: mode.log_dir, rundir: mode.run_dir, publicdir: mode.public_dir,
          statedir: "#{mode.var_dir}/state", ssldir: "#{mode.conf_dir}/ssl", libdir: "#{mode.var_dir}/lib" }
      end

      def start(scratch, request)
        arguments = usual_folders.keys.flat_map { |name| ["--#{name}", "#{scratch}/#{name}"] }
        @usual = usual_folders.transform_keys { |name| "#{scratch}/#{name}" }.merge(request['vardir'] => request['kept_vardir'])
        name = request['facts'].values_at('clientcert', 'fqdn').find { |each| each.is_a?(String) && each.match?(/\A[ -.0-~]+\z/) }
        Facts.install
        Puppet.initialize_settings([*arguments, '--vardir', request['vardir'], '--certname', (name || 'localhost').downcase], false)
        # A puppet:/// URL names a file that the controller has sent. No server is ever asked.
        Puppet[:default_file_terminus] = :file_server
        Puppet[:manage_internal_file_permissions] = false
        Puppet[:disable_warnings] = ['deprecations']
        FileUtils.mkdir_p([Puppet[:vardir], Puppet[:statedir], File.join(Puppet[:libdir], 'augeas/lenses')])
        Puppet::Util::Log.close_all
        Puppet::Util::Log.newdestination(:orch)
      end

      # Windows lets few users make links. There each module's folder bears its name, and serves as it is.
      def copy_modules_with_files(scratch, request)
        return unless request['files']

        FileUtils.cp_r(request['files'], File.join(scratch, 'modules'))
        request['modules'].slice(*Dir.children(request['files'])).each do |name, folder|
          FileUtils.cp_r(File.join(folder, 'lib'), File.join(scratch, 'modules', name))
        end
      end

      def link_modules(scratch, request)
        parts = request['modules'].map { |name, folder| [name, File.join(folder, 'lib')] }
        parts += Dir.children(request['files']).map { |name| [name, File.join(request['files'], name, 'files')] } if request['files']
        parts.each do |name, part|
          FileUtils.ln_s(part, FileUtils.mkdir_p(File.join(scratch, 'modules', name)).first)
          # Where an agent would have them, and where modules look for them.
          FileUtils.ln_sf(Dir.glob('augeas/lenses/*', base: part).map { |lens| File.join(part, lens) }, File.join(Puppet[:libdir], 'augeas/lenses'))
        end
      end
    end
  end
end
