# Both of Puppet's interfaces for functions.

module Orch
  # One signature. Its public methods are the vocabulary of a `dispatch` block.
  class Dispatch
    attr_reader :target, :injected, :mismatch

    def self.for_arity(target, least, most, block)
      new(target).tap { |dispatch| dispatch.accept_any(least, most, block) }
    end

    def initialize(target, mismatch: false)
      @target = target
      @mismatch = mismatch
      @injected = []
      @signature = { parameters: [], least: 0, most: 0, block: 'none', block_sizes: nil, returns: nil }
    end

    def accept_any(least, most, block)
      @signature.update(parameters: [%w[Any argument]], least: least, most: most, block: block)
    end

    {
      param: [1, false], required_param: [1, false], optional_param: [0, false],
      repeated_param: [0, true], optional_repeated_param: [0, true], required_repeated_param: [1, true]
    }.each do |word, (needed, repeats)|
      define_method(word) do |type, name|
        @signature[:parameters] << [type.to_s, name]
        @signature[:least] += needed
        @signature[:most] = repeats ? nil : @signature[:parameters].size
      end
    end

    def block_param(type = nil, _name = nil)
      sizes = type.to_s.match(/\ACallable\[\s*(\d+)\s*,\s*(\d+)\s*\]\z/)
      @signature.update(block: 'required', block_sizes: sizes&.captures&.map(&:to_i))
    end
    alias required_block_param block_param

    def optional_block_param(*type_and_name)
      block_param(*type_and_name)
      @signature[:block] = 'optional'
    end

    def return_type(type)
      @signature[:returns] = type.to_s
    end

    def scope_param
      @injected << :scope
    end

    def cache_param
      @injected << :cache
    end

    def to_h
      @signature
    end
  end

  # What `cache_param` gives: a hash for each owner.
  class Cache < Hash
    def retrieve(owner)
      self[owner] ||= {}
    end
  end

  module Dispatcher
    def self.dispatch(instance, scope, arguments, &block)
      shown = arguments.map { |argument| argument.is_a?(Scope) ? argument.inspect : argument }
      index = Channel.ask('dispatch', shown)
      instance.dispatch_call(instance.class.dispatches[index], scope, arguments, block)
    end
  end

  module Functions
    @defined = {}
    @by_path = {}
    @instances = {}

    class << self
      attr_reader :defined, :instances

      def load(name, path)
        Kernel.load(path)
        function = @defined.delete(name) or raise Puppet::Error, "#{path} does not define it"
        @by_path[path] = function
        {
          dispatches: function.dispatches.map(&:to_h), local_types: function.type_texts,
          repeats: Repeatable.function?(File.read(path, encoding: 'UTF-8')),
          dispatches_itself: function.instance_method(:call).owner != Puppet::Functions::Function
        }
      end

      # A file of the older interface may define further functions, which have no file to be found by.
      def extra(name)
        function = @defined[name.to_s]
        function if function && function < Puppet::Parser::Functions::Legacy && !Channel.ask('has_function', name.to_s)
      end

      # Without an index, the function has a `call` of its own, which comes back to `Dispatcher`.
      def call(path, index, scope, arguments, block)
        function = @by_path.fetch(path)
        instance = (@instances[path] ||= function.new)
        return instance.call(scope, *arguments, &block) unless index

        instance.dispatch_call(function.dispatches[index], scope, arguments, block)
      end

      # A lambda of the manifest. Functions ask a block's arity to decide what to yield.
      def block(number, arity)
        block = proc { |*arguments| Channel.ask('yield', number, arguments) }
        block.define_singleton_method(:arity) { arity }
        block.define_singleton_method(:parameter_count) { arity }
        block.define_singleton_method(:parameters) { Array.new(arity) { [:req] } }
        block
      end
    end
  end
end

module Puppet
  module Functions
    class Function
      class << self
        attr_accessor :function_name

        def dispatches
          @dispatches ||= []
        end

        def dispatcher
          Orch::Dispatcher
        end

        def type_texts
          @type_texts ||= []
        end

        def dispatch(target, &definition)
          dispatches << Orch::Dispatch.new(target).tap { |each| each.instance_eval(&definition) }
        end

        def argument_mismatch(target, &definition)
          dispatches << Orch::Dispatch.new(target, mismatch: true).tap { |each| each.instance_eval(&definition) }
        end

        def local_types(&definitions)
          class_eval(&definitions)
        end

        def type(text)
          type_texts << text
        end

        # Without a `dispatch`, the method that has the function's name is the signature.
        def dispatch_by_name
          target = function_name.split('::').last
          kinds = instance_method(target).parameters.map(&:first)
          most = kinds.count(:req) + kinds.count(:opt) unless kinds.include?(:rest)
          dispatches << Orch::Dispatch.for_arity(target, kinds.count(:req), most, 'optional')
        end
      end

      def call(scope, *arguments, &block)
        self.class.dispatcher.dispatch(self, scope, arguments, &block)
      end

      def closure_scope
        Orch::Scope.new(nil)
      end

      def call_function(name, *arguments, &block)
        closure_scope.call_function(name, arguments, &block)
      end

      def dispatch_call(dispatch, scope, arguments, block)
        injected = dispatch.injected.map { |kind| kind == :scope ? scope : (@__cache ||= Orch::Cache.new) }
        result = __send__(dispatch.target, *injected, *arguments, &block)
        dispatch.mismatch ? raise(Puppet::ParseError, result) : result
      end

      def inspect
        "the function #{self.class.function_name}"
      end
    end

    class InternalFunction < Function
      def call_function_with_scope(scope, name, *arguments, &block)
        scope.call_function(name, arguments, &block)
      end
    end

    def self.create_function(name, base = Function, &definition)
      function = Class.new(base)
      function.function_name = name.to_s
      function.class_eval(&definition)
      function.dispatch_by_name if function.dispatches.empty?
      Orch::Functions.defined[name.to_s] = function
    end
  end

  module Parser
    module Functions
      class Legacy < Puppet::Functions::Function
        def dispatch_call(dispatch, scope, arguments, _block)
          result = scope.__send__(dispatch.target, arguments.map { |each| each.nil? ? +'' : simplify(each) })
          result if self.class.const_get(:GIVES_VALUE)
        end

        private

        # This interface predates the richer values, and gets their text.
        def simplify(value)
          case value
          when Array then value.map { |item| simplify(item) }
          when Hash then value.to_h { |key, item| [simplify(key), simplify(item)] }
          when Regexp then value.inspect
          when Orch::Wire::Types::PResourceType then Orch::Resource.reference(value)
          when Orch::Wire::Types::PAnyType then value
          when Orch::Held, Orch::Wire::Binary then value.to_s
          else value
          end
        end
      end

      class << self
        def newfunction(name, options = {}, &body)
          # Two modules may each have a function of this name.
          target = "real_function_#{name}_#{body.object_id}"
          Orch::Scope.define_method(target, &(body.arity.zero? ? proc { |_| instance_exec(&body) } : body))
          arity = options[:arity] || -1
          function = Class.new(Legacy)
          function.const_set(:GIVES_VALUE, options[:type] == :rvalue)
          function.dispatches << Orch::Dispatch.for_arity(target, arity < 0 ? -arity - 1 : arity, (arity if arity >= 0), 'none')
          Orch::Functions.defined[name.to_s] = function
        end

        def function(name)
          (Orch::Functions.defined.key?(name.to_s) || Orch::Channel.ask('has_function', name.to_s)) && "function_#{name}"
        end

        # Functions are loaded when they are called, so there is only existence to report.
        def autoloader
          Autoloader
        end
      end

      module Autoloader
        def self.load(name, _environment = nil)
          Functions.function(name) != false
        end
        singleton_class.alias_method :loaded?, :load
      end
    end
  end
end
