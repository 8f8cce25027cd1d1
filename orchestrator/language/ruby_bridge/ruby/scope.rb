module Orch
  class Resource
    attr_reader :type, :title, :tags
    attr_accessor :held
    alias name title

    def self.find(type, title = nil)
      found = Channel.ask('resource', title ? type.to_s : type, title&.to_s)
      found && new(*found)
    end

    # What a function of Puppet's older interface gets for `File['/a']`, or for a bare `File`.
    def self.reference(held)
      new(*type_and_title(held.ref || held.to_s, nil), {}, []).tap { |resource| resource.held = held }
    end

    def self.type_and_title(type, title)
      type, title = type.to_s.match(/\A([^\[\]]+)(?:\[(.*)\])?\z/m).captures if title.nil?
      [Puppet::Pops::Evaluator::Runtime3ResourceSupport.find_resource_type_or_class(nil, type), title.to_s]
    end

    def initialize(type, title, parameters, tags)
      @type = type
      @title = title
      @parameters = parameters
      @tags = tags
    end

    def [](name)
      @parameters[name.to_s]
    end

    def to_hash
      @parameters.transform_keys(&:to_sym)
    end

    def ref
      "#{type}[#{title}]"
    end
    alias to_s ref
    alias inspect ref

    def ==(other)
      other.is_a?(Resource) ? other.ref == ref : other.is_a?(Wire::Types::PResourceType) && other.ref == ref
    end
    alias eql? ==

    def hash
      ref.hash
    end
  end

  class Catalog
    def classes
      Channel.ask('catalog').first
    end

    def tags
      Channel.ask('catalog').last
    end

    def resource(*reference)
      Resource.find(*reference)
    end

    def resources
      Channel.ask('references').map { |type, title| LazyResource.new(type, title) }
    end
  end

  # Most callers look only at the type, so the rest is fetched when it is wanted.
  class LazyResource < Resource
    def initialize(type, title)
      super(type, title, nil, nil)
    end

    %i[[] to_hash tags].each do |method|
      define_method(method) { |*arguments| (@found ||= Resource.find(type, title)).public_send(method, *arguments) }
    end
  end

  # Answers `compiler.loaders.private_environment_loader.load(:function, name)`.
  class Loaders
    def private_environment_loader
      self
    end
    alias public_environment_loader private_environment_loader

    def load(kind, name)
      raise Puppet::Error, "orch's loader finds only functions, not a #{kind}" unless kind == :function

      name if Channel.ask('has_function', name.to_s)
    end
  end

  Environment = Struct.new(:name) do
    def to_s
      name.to_s
    end

    def module(name)
      Puppet::Module.find(name)
    end
  end

  # The scope of a call, or top scope if `number` is nil. Legacy functions are its methods.
  class Scope
    include Logging

    Source = Struct.new(:name, :module_name, :type)
    Parameter = Struct.new(:name, :value)
    Node = Struct.new(:name, :parameters)
    Compiler = Struct.new(:environment, :catalog, :topscope) do
      # Asked late, since a plan has no node.
      def node
        Node.new(topscope['trusted']['certname'], topscope['facts'])
      end

      def findresource(*reference)
        Resource.find(*reference)
      end

      def loaders
        Loaders.new
      end
    end

    @blocks = []

    class << self
      # The Ruby blocks that orch has been given for this host.
      attr_reader :blocks
    end

    def initialize(number)
      @__number = number
    end

    def lookupvar(name, _options = nil)
      raise Puppet::ParseError, "Scope variable name #{name.inspect} is not a string" unless name.is_a?(String)

      Channel.ask('variable', @__number, name)
    end
    alias [] lookupvar

    def setvar(name, value, _options = nil)
      Channel.ask('assign', @__number, name.to_s, value)
    end
    alias []= setvar

    def exist?(name)
      Channel.ask('exists', @__number, name.to_s)
    end

    def bound?(name)
      Channel.ask('bound', @__number, name.to_s)
    end

    def include?(name)
      exist?(name) && !lookupvar(name).nil?
    end

    def to_hash(*)
      # Some templates call this for each of fifty options.
      @__variables = [Channel.ask('variables', @__number), Channel.changes] unless @__variables&.last == Channel.changes
      Watched.watch(@__variables.first.to_h) { |name| exist?(name) if name }
    end

    # Puppet spreads the arguments, so a lone value, nil or a hash will do for an array.
    def call_function(name, arguments, &block)
      __call(name, [*arguments], block, false)
    end

    def method_missing(method, *arguments, &block)
      return super unless method.to_s.start_with?('function_')

      raise ArgumentError, "the arguments of #{method} must be in one array" unless arguments.first.is_a?(Array)

      __call(method.to_s.delete_prefix('function_'), arguments.first, block, true)
    end

    def respond_to_missing?(method, _private = false)
      method.to_s.start_with?('function_') && Channel.ask('has_function', method.to_s.delete_prefix('function_'))
    end

    def findresource(*reference)
      Resource.find(*reference)
    end

    def lookupdefaults(type)
      Channel.ask('defaults', @__number, type.to_s).to_h { |name, value| [name.to_sym, Parameter.new(name.to_sym, value)] }
    end

    def resource
      Resource.find(*Channel.ask('container', @__number).last(2))
    end

    def tags
      resource.tags
    end

    def source
      name, module_name, type = Channel.ask('container', @__number)
      Source.new(name, module_name, { 'Class' => :hostclass, 'Node' => :node }.fetch(type, :definition))
    end

    def catalog
      Catalog.new
    end

    def environment
      Environment.new(exist?('::environment') ? lookupvar('::environment').to_sym : :bolt)
    end

    def find_global_scope
      Scope.new(nil)
    end

    def compiler
      Compiler.new(environment, catalog, find_global_scope)
    end

    def inspect
      'scope'
    end

    private

    def __call(name, arguments, block, legacy)
      extra = Functions.extra(name)
      return extra.new.dispatch_call(extra.dispatches.first, self, arguments, block) if extra

      held = block && [Scope.blocks.push(block).size - 1, block.arity.abs]
      Channel.ask('call', @__number, name.to_s, arguments, held, legacy)
    end

    def fail(*texts)
      raise(*texts) unless texts.first.is_a?(String)

      raise Puppet::ParseError, texts.join(' ')
    end
  end
end

Puppet::Parser::Scope = Orch::Scope
Puppet::Resource = Orch::Resource
