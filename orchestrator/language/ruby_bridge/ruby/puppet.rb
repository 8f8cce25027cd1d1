# The parts of Puppet and Facter that templates and functions commonly use.

module Orch
  module Logging
    %w[debug info notice warning err alert emerg crit].each do |level|
      define_method(level) do |text = nil, &block|
        Channel.ask('log', level, (text || block&.call).to_s)
      end
    end

    def deprecation_warning(text, _key = nil)
      warning(text)
    end

    def warn_once(_kind, _key, text, *_place)
      warning(text)
    end
  end

  # Answers `Puppet.features.NAME?`: whether that library can be loaded.
  class Features
    def method_missing(name)
      ResourceTypes.doubt
      return name == :posix? if %i[posix? microsoft_windows? root?].include?(name)

      require name.to_s.chomp('?')
      true
    rescue LoadError
      false
    end
  end
end

module Puppet
  extend Orch::Logging

  PUPPETVERSION = ARGV.shift.freeze

  class << self
    def version
      PUPPETVERSION.dup
    end

    def [](setting)
      value = Orch::Scope.new(nil)['settings::all_local'][setting.to_s]
      setting.to_s == 'vardir' ? Orch::Vardir.enter(value) : value
    end

    def settings
      self
    end

    def features
      Orch::Features.new
    end

    def const_missing(name)
      raise NameError, "orch does not provide Puppet::#{name}"
    end
  end

  Module = Struct.new(:name, :path) do
    def self.find(name, _environment = nil)
      path = Orch::Channel.ask('module', name.to_s)
      path && new(name, path)
    end

    def metadata
      file = File.join(path, 'metadata.json')
      File.file?(file) ? JSON.parse(File.read(file)) : {}
    end

    %w[version author license summary source].each { |key| define_method(key) { metadata[key] } }

    def forge_name
      metadata['name']&.tr('-', '/')
    end
  end

  module Parser
    module Files
      def self.find_template(name, _environment = nil)
        Orch::Channel.ask('file', 'templates', name.to_s)
      end

      def self.find_file(name, _environment = nil)
        Orch::Channel.ask('file', 'files', name.to_s)
      end
    end
  end

  module Pops
    module PuppetStack
      def self.top_of_stack
        Orch::Channel.ask('position')
      end

      def self.stacktrace
        [top_of_stack]
      end
    end
  end

  module Util
    WINDOWS_ROOT = %r{\A([a-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)}i.freeze

    module_function

    def absolute_path?(path, platform = :posix)
      platform == :windows ? WINDOWS_ROOT.match?(path) : path.to_s.start_with?('/')
    end

    def deterministic_rand_int(seed, limit)
      Random.new(seed).rand(limit)
    end

    def deterministic_rand(seed, limit)
      deterministic_rand_int(seed, limit).to_s
    end

    module Package
      def versioncmp(left, right, *options)
        Orch::Scope.new(nil).call_function('versioncmp', [left, right, *options])
      end
      module_function :versioncmp
    end

    module Platform
      def self.windows?
        false
      end
    end

    module Json
      ParseError = JSON::ParserError

      def self.load(text, options = {})
        JSON.parse(text, options)
      end

      def self.dump(value, options = {})
        options[:pretty] ? JSON.pretty_generate(value) : JSON.generate(value)
      end
    end
  end
end

# Answers with the facts of the host that is being compiled, and in a plan with the controller's.
module Facter
  Fact = Struct.new(:name, :value)

  class << self
    def to_hash
      Orch::ResourceTypes.doubt # A type is loaded once for all hosts, so it gets no facts.
      Orch::Channel.ask('facts')
    end

    def value(name)
      facts = to_hash || {}
      return facts[name.to_s] if Orch::Watched.plain(facts).key?(name.to_s)

      name.to_s.split('.').reduce(facts) do |found, key|
        found.is_a?(Array) ? found[key.to_i] : (found[key] if found.is_a?(Hash))
      end
    end

    def fact(name)
      found = value(name)
      Fact.new(name, found) unless found.nil?
    end
    alias [] fact
  end
end
