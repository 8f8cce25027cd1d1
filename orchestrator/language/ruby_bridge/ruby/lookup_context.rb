# What Hiera hands to a backend, and the parts of Puppet that backends use.

module Orch
  # evaluation/lookup_context.py is the other end.
  class LookupContext < Held
    Memory = Struct.new(:cache, :files)
    @memories = {}

    class << self
      attr_reader :memories

      # Backends end with Puppet's `throw`, which must not leap over a request that orch waits for.
      def during(arguments)
        outer = @current
        context = @current = arguments.grep(self).first || outer
        return yield unless context

        catch(:no_such_key) { return yield }
        context.ask('not_found')
      ensure
        @current = outer
      end
    end

    attr_reader :module_name

    def initialize(number, memory, module_name, explains, own_cache)
      super(number, 'Puppet::LookupContext()')
      @memory = self.class.memories[memory] ||= Memory.new({}, {})
      @module_name = module_name
      @explains = explains
      @own_cache = own_cache
    end

    def not_found
      throw :no_such_key
    end

    def interpolate(value)
      ask('interpolate', value)
    end

    def explain
      Channel.ask('explain', self, yield.to_s) if @explains
      nil
    end

    def environment_name
      ask('environment_name').to_sym
    end

    def cache(key, value)
      @own_cache ? @memory.cache[key] = value : ask('cache', key, value)
    end

    def cache_all(entries)
      entries.each { |key, value| cache(key, value) }
      nil
    end

    def cache_has_key(key)
      @own_cache ? @memory.cache.key?(key) : ask('cache_has_key', key)
    end

    def cached_value(key)
      @own_cache ? @memory.cache[key] : ask('cached_value', key)
    end

    def cached_entries(&block)
      pairs = @own_cache ? @memory.cache.to_a : ask('cached_entries')
      return pairs.each unless block

      pairs.each { |pair| block.arity == 2 ? yield(*pair) : yield(pair) }
      nil
    end

    def cached_file_data(path)
      @memory.files.fetch(path.to_s) do
        Channel.ask('check_path', self, path.to_s)
        text = File.read(path, encoding: 'UTF-8')
        @memory.files[path.to_s] = block_given? ? yield(text) : text
      end
    end

    def ask(name, *arguments)
      Channel.ask('context', name, [self, *arguments])
    end
  end
end

module Puppet
  module DataBinding
    class LookupError < Puppet::Error; end
  end

  module Pops
    module Lookup
      Context = Orch::LookupContext

      module HieraConfig
        def self.symkeys_to_string(value)
          case value
          when Hash then value.to_h { |key, item| [key.is_a?(Symbol) ? key.to_s : key, symkeys_to_string(item)] }
          when Array then value.map { |item| symkeys_to_string(item) }
          else value
          end
        end
      end
    end
  end

  module Util
    module Yaml
      class YamlLoadError < Puppet::Error; end

      def self.safe_load(text, classes = [], file = nil)
        data = YAML.safe_load(text, permitted_classes: classes, aliases: true, filename: file)
        data.nil? ? false : data
      rescue Psych::Exception => e
        raise YamlLoadError, file && !e.message.include?(file.to_s) ? "(#{file}): #{e.message}" : e.message
      end

      def self.safe_load_file(file, classes = [])
        safe_load(File.read(file, encoding: 'bom|utf-8'), classes, file)
      end
    end
  end

  module FileSystem
    class << self
      %i[exist? file? directory? readable?].each do |test|
        define_method(test) { |path| File.public_send(test, path) }
      end

      def read(path, options = {})
        File.read(path, **options)
      end
    end
  end
end
